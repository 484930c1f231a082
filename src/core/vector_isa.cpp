#include "core/vector_isa.hpp"

namespace kleene {

#ifdef __x86_64__
const bool has_avx2 = [] {
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
         __builtin_cpu_supports("bmi2");
}();

const char* vector_extension() { return has_avx2 ? "avx2" : "sse2"; }
#else
const char* vector_extension() { return "baseline"; }
#endif

}  // namespace kleene
