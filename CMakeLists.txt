cmake_minimum_required(VERSION 3.22)
project(kleene VERSION 0.1.0 LANGUAGES CXX)

option(KLEENE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Contracted multiply-adds would round differently from one device to the next.
add_compile_options(-Wall -Wextra -Wshadow -ffp-contract=off -fno-semantic-interposition)

find_package(fmt REQUIRED)
find_package(OpenMP REQUIRED)
find_package(ZLIB REQUIRED)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/")
add_library(kleene ${library_sources})
add_library(kleene::kleene ALIAS kleene)
target_compile_features(kleene PUBLIC cxx_std_20)
target_include_directories(kleene PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE src)
target_link_libraries(kleene PRIVATE fmt::fmt OpenMP::OpenMP_CXX ZLIB::ZLIB ${CMAKE_DL_LIBS})

if(KLEENE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
