# The extension. The build folder gets a package beside it, which PYTHONPATH=build/python imports.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(_core NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS ${sources})
# nanobind takes the library's robin-map if it sees one, but needs its own newer release.
target_include_directories(nanobind-static SYSTEM PRIVATE ${NB_DIR}/ext/robin_map/include)
target_compile_options(_core PRIVATE -O2 -Wall -Wextra -Wshadow)
target_link_libraries(_core PRIVATE kleene)
# Other extensions in the process bring their own fmt, whose symbols must not meet the library's.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

if(SKBUILD)
  install(TARGETS _core DESTINATION kleene COMPONENT python)
  install(TARGETS kleene_command DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
else()
  set(package ${CMAKE_CURRENT_BINARY_DIR}/kleene)
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
  file(MAKE_DIRECTORY ${package})
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/kleene kleene/*.py*)
  foreach(module IN LISTS modules)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/kleene/${module} ${package}/${module} SYMBOLIC)
  endforeach()
endif()
