kleene_require(GTest 1.11 google/googletest v1.14.0)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . PRIVATE ../src)
target_link_libraries(test_support PUBLIC kleene kleene_internal GTest::gtest)
target_compile_options(test_support PRIVATE -O1)

# One test program for each folder. Test bodies are long and run once, so they are not optimised.
file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
foreach(source IN LISTS test_sources)
  get_filename_component(folder ${source} DIRECTORY)
  if(NOT TARGET ${folder}_test)
    kleene_add_program(${folder}_test)
    target_include_directories(${folder}_test PRIVATE ../src)
    target_link_libraries(${folder}_test PRIVATE test_support GTest::gmock GTest::gtest_main)
    target_compile_options(${folder}_test PRIVATE -O0)
    add_test(NAME ${folder} COMMAND ${folder}_test)
  endif()
  target_sources(${folder}_test PRIVATE ${source})
endforeach()
set_source_files_properties(io/saved_graph_test.cpp PROPERTIES
  COMPILE_DEFINITIONS KLEENE_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")

target_sources(faults_test PRIVATE faults/rationing.cpp)
target_link_options(faults_test PRIVATE
  LINKER:--wrap=_Znwm,--wrap=_Znam,--wrap=realloc,--wrap=posix_memalign)
# NVIDIA's libraries, as the command's tests need them: old or broken.
foreach(name stand_in_driver stand_in_nvrtc)
  add_library(${name} MODULE faults/${name}.cpp)
  target_include_directories(${name} PRIVATE ../src)
  target_compile_options(${name} PRIVATE -O0 -fno-sanitize=all)
endforeach()

# Python drives the real command, and reads its output back with other people's parsers.
set(python_suites command install)
if(KLEENE_BUILD_PYTHON)
  list(APPEND python_suites python wheel)
endif()
set(python_environment KLEENE_BUILD_DIR=${PROJECT_BINARY_DIR} PYTHONPATH=${PROJECT_BINARY_DIR}/python
  CXX=${CMAKE_CXX_COMPILER} CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER})
foreach(folder IN LISTS python_suites)
  add_test(NAME ${folder} COMMAND python3 -B -m pytest -q -p no:cacheprovider
    ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  set_tests_properties(${folder} PROPERTIES ENVIRONMENT "${python_environment}")
endforeach()

# libFuzzer programs. The preset `address` picks clang and instruments the library for them.
option(KLEENE_BUILD_FUZZERS "Build tests/fuzz/*_fuzzer.cpp" OFF)
if(KLEENE_BUILD_FUZZERS)
  file(GLOB fuzzer_sources CONFIGURE_DEPENDS fuzz/*_fuzzer.cpp)
  foreach(source IN LISTS fuzzer_sources)
    get_filename_component(name ${source} NAME_WE)
    kleene_add_program(${name} ${source})
    target_include_directories(${name} PRIVATE ../src)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  endforeach()
endif()
