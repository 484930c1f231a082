#include "runtime/profiler_range.hpp"

#ifdef KLEENE_HAS_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

namespace kleene::runtime {

#ifdef KLEENE_HAS_NVTX
ProfilerRange::ProfilerRange(const char* name) { nvtxRangePushA(name); }
ProfilerRange::~ProfilerRange() { nvtxRangePop(); }
#else
ProfilerRange::ProfilerRange(const char* /*name*/) {}
ProfilerRange::~ProfilerRange() = default;
#endif

}  // namespace kleene::runtime
