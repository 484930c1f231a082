# Device code is compiled at run time, so the library carries its headers as text.
file(GLOB_RECURSE device_headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  src/portable/*.hpp src/backend/cuda/*.cuh)
list(APPEND device_headers include/kleene/plan/topology_rule.hpp)
set(embedded_source ${PROJECT_BINARY_DIR}/embedded_headers.cpp)
add_custom_command(OUTPUT ${embedded_source}
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DHEADERS=${device_headers}"
    -DOUTPUT=${embedded_source} -P ${CMAKE_CURRENT_LIST_DIR}/embed_headers.cmake
  DEPENDS ${device_headers} ${CMAKE_CURRENT_LIST_DIR}/embed_headers.cmake
  COMMENT "Embedding the device headers" VERBATIM)
target_sources(kleene PRIVATE ${embedded_source})

# NVTX is a header of the CUDA toolkit. Without it the library marks no ranges for profilers.
find_path(NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h
  HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda /opt/cuda PATH_SUFFIXES include)
if(NVTX_INCLUDE_DIR)
  set_source_files_properties(src/runtime/profiler_range.cpp PROPERTIES
    COMPILE_DEFINITIONS KLEENE_HAS_NVTX COMPILE_OPTIONS "-idirafter${NVTX_INCLUDE_DIR}")
endif()
