# Each dependency is the machine's own if it has one, and otherwise a pinned release.
include(FetchContent)

# Fetches NAME from GitHub and adds it to the build, leaving it out of `all` and of the install.
macro(kleene_fetch name repository revision)
  FetchContent_Declare(${name}
    GIT_REPOSITORY https://github.com/${repository}.git GIT_TAG ${revision} SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(${name})
  if(EXISTS ${${name}_SOURCE_DIR}/CMakeLists.txt)
    add_subdirectory(${${name}_SOURCE_DIR} ${${name}_BINARY_DIR} EXCLUDE_FROM_ALL)
  endif()
endmacro()

macro(kleene_require package version repository revision)
  find_package(${package} ${version} QUIET)
  if(NOT ${package}_FOUND)
    string(TOLOWER ${package} kleene_fetched)
    kleene_fetch(${kleene_fetched} ${repository} ${revision})
  endif()
endmacro()

find_package(OpenMP REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
kleene_require(fmt 9...<11 fmtlib/fmt 9.1.0)
kleene_require(nlohmann_json 3.10 nlohmann/json v3.11.3)
kleene_require(tsl-robin-map 1.0 Tessil/robin-map v1.3.0)
kleene_require(CLI11 2.1 CLIUtils/CLI11 v2.4.2)

find_path(XXHASH_INCLUDE_DIR xxhash.h)
if(NOT XXHASH_INCLUDE_DIR)
  kleene_fetch(xxhash Cyan4973/xxHash v0.8.2)
  set(XXHASH_INCLUDE_DIR ${xxhash_SOURCE_DIR})
endif()

# What every target of the project compiles with. fmt is only included: `src/core/fmt.cpp` holds its
# implementation, so the binaries need no library beyond zlib and the compiler's own.
add_library(kleene_internal INTERFACE)
target_include_directories(kleene_internal SYSTEM INTERFACE ${XXHASH_INCLUDE_DIR}
  $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(kleene_internal INTERFACE XXH_INLINE_ALL)
# Contracted multiply-adds would round differently from one device to the next.
target_compile_options(kleene_internal INTERFACE
  -Wall -Wextra -Wshadow -ffp-contract=off -fno-semantic-interposition)
target_link_libraries(kleene_internal INTERFACE
  nlohmann_json::nlohmann_json tsl::robin_map OpenMP::OpenMP_CXX ZLIB::ZLIB)
