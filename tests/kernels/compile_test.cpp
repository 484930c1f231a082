// Every kernel that the GPU back end can ask for goes through NVRTC, which needs no card.
#include <gtest/gtest.h>

#include <mutex>

#include "backend/cuda/variant.hpp"
#include "core/parallel.hpp"
#include "kleene/error.hpp"
#include "runtime/compiler.hpp"

namespace kleene::cuda {
namespace {

/// The compiler's complaints, if any.
std::string compile_all(const std::vector<KernelSource>& sources, const char* architecture) {
  std::mutex mutex;
  std::string log;
  parallel_for(sources.size(), 1, 0, [&](std::uint64_t index, std::uint64_t /*end*/) {
    try {
      Telemetry telemetry;
      runtime::compile_to_cubin(sources[index], architecture, telemetry);
    } catch (const InputError& error) {
      const std::scoped_lock lock(mutex);
      log += sources[index].text + error.what();
    }
  });
  return log;
}

TEST(Kernels, EveryVariantCompiles) {
  std::vector<KernelSource> sources = {drain_source(4), drain_source(8), components_source(false),
                                       components_source(true)};
  for (const Variant& variant : every_variant()) sources.push_back(traversal_source(variant));
  // Optimising takes nine tenths of the time and finds no fault in the source.
  for (KernelSource& source : sources) source.options.emplace_back("-G");
  EXPECT_EQ(compile_all(sources, "sm_90"), "");
}

TEST(Kernels, EachShapeCompilesForTheOldestArchitecture) {
  EXPECT_EQ(compile_all({traversal_source({.shape = Shape::grid}),
                         traversal_source({.shape = Shape::lanes, .values = ValueKind::narrow16}),
                         traversal_source({.shape = Shape::block, .values = ValueKind::narrow32})},
                        "sm_75"),
            "");
}

}  // namespace
}  // namespace kleene::cuda
