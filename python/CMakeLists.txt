# What a wheel holds beside the Python sources: the extension and the command.
cmake_minimum_required(VERSION 3.22)
project(kleene_python LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Given the prefix of an installed Kleene, the library need not be compiled again.
if(kleene_ROOT)
  find_package(kleene REQUIRED PATHS ${kleene_ROOT} NO_DEFAULT_PATH)
  set(command kleene::kleene_command)
else()
  add_subdirectory(.. library EXCLUDE_FROM_ALL)
  set(command kleene_command)
endif()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_compile_options(_core PRIVATE -O2 -Wall -Wextra -Wshadow)
target_link_libraries(_core PRIVATE kleene::kleene)
# Other extensions in the process bring their own fmt, whose symbols must not meet the library's.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

add_custom_target(wheel_contents)
add_dependencies(wheel_contents _core ${command})
install(TARGETS _core DESTINATION kleene COMPONENT python)
install(PROGRAMS $<TARGET_FILE:${command}> DESTINATION "${SKBUILD_SCRIPTS_DIR}" COMPONENT python)
