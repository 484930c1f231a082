cmake_minimum_required(VERSION 3.22)
project(kleene VERSION 0.1.0 LANGUAGES CXX)

option(KLEENE_BUILD_TESTS "Build the tests, examples and benchmark" ${PROJECT_IS_TOP_LEVEL})
option(KLEENE_BUILD_PYTHON "Build the Python extension, which needs nanobind" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/dependencies.cmake)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/")
add_library(kleene ${library_sources})
add_library(kleene::kleene ALIAS kleene)
target_compile_features(kleene PUBLIC cxx_std_20)
target_include_directories(kleene PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE src)
target_link_libraries(kleene PRIVATE $<BUILD_INTERFACE:kleene_internal>
  OpenMP::OpenMP_CXX Threads::Threads ZLIB::ZLIB ${CMAKE_DL_LIBS})

include(cmake/runtime.cmake)

# A program that links the library, and so sees its public headers only.
function(kleene_add_program target)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE kleene kleene_internal)
endfunction()

file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.cpp)
kleene_add_program(kleene_command ${command_sources})
set_target_properties(kleene_command PROPERTIES OUTPUT_NAME kleene)
target_link_libraries(kleene_command PRIVATE CLI11::CLI11)
# Fully optimising the argument parser only costs compile time. But at -O0 the linker would take its
# slow copies of std::string's methods for the whole program.
set_source_files_properties(src/cli/arguments.cpp PROPERTIES COMPILE_OPTIONS -O1
  COMPILE_DEFINITIONS KLEENE_VERSION="${PROJECT_VERSION}")

include(cmake/install.cmake)

if(KLEENE_BUILD_PYTHON)
  add_subdirectory(python)
endif()

if(KLEENE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)

  # The benchmark times the public API, but its verifier reads the stored edges.
  file(GLOB bench_sources CONFIGURE_DEPENDS bench/*.cpp)
  kleene_add_program(kleene_bench ${bench_sources} src/cli/values.cpp)
  target_include_directories(kleene_bench PRIVATE src)
  target_link_libraries(kleene_bench PRIVATE CLI11::CLI11)
  set_source_files_properties(bench/settings.cpp bench/figure.cpp PROPERTIES COMPILE_OPTIONS -O1)
  add_test(NAME bench COMMAND kleene_bench kron8 road16 --directed --queries 70 --works all)

  file(GLOB_RECURSE example_sources CONFIGURE_DEPENDS examples/*.cpp)
  foreach(source IN LISTS example_sources)
    get_filename_component(name ${source} NAME_WE)
    kleene_add_program(example_${name} ${source})
  endforeach()
endif()
