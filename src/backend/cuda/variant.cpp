#include "backend/cuda/variant.hpp"

#include <fmt/core.h>

#include <array>
#include <stdexcept>

namespace kleene::cuda {
namespace {

std::string program_type(const Variant& variant) {
  constexpr std::array weight_types = {"UnitWeight", "u8", "u32", "i64", "double"};
  const char* weight = weight_types.at(static_cast<std::size_t>(variant.weights));
  if (!variant.rules.empty()) return fmt::format("UserRules<{}>", weight);
  if (variant.values == ValueKind::real) return "RealDistances";
  if (variant.values == ValueKind::wide) return fmt::format("WideDistances<{}>", weight);
  return fmt::format("NarrowDistances<{}, {}>",
                     variant.values == ValueKind::narrow16 ? "u16" : "u32", weight);
}

}  // namespace

bool is_valid(const Variant& variant) {
  const WeightType weights = variant.weights;
  if (!variant.rules.empty()) return variant.values >= ValueKind::wide;
  switch (variant.values) {
    case ValueKind::bit:
      return weights == WeightType::unit;
    case ValueKind::narrow16:
      return variant.shape == Shape::lanes && weights <= WeightType::u32;
    case ValueKind::narrow32:
      return weights <= WeightType::u32;
    case ValueKind::wide:
      return weights != WeightType::unit && weights != WeightType::f64;
    case ValueKind::real:
      return weights == WeightType::f64;
  }
  return false;
}

KernelSource traversal_source(const Variant& variant) {
  if (!is_valid(variant)) throw std::logic_error("the plan's values cannot hold these weights");
  const char* family = variant.shape == Shape::lanes ? "lanes" : "single";
  return {.text = fmt::format(R"(#include "backend/cuda/kernels/{0}/solve.cuh"
using namespace kleene;
using namespace kleene::device;
{7}using V = Variant<{1}, {2}, {3}, {4}, {5}, {6}>;

extern "C" __global__ void __launch_bounds__(max_block_threads, 1)
clear(const __grid_constant__ Parameters p, const u32* input, u8* output) {{
  {0}::clear<V>({{p, input, output}});
}}
extern "C" __global__ void __launch_bounds__(max_block_threads, 1)
solve(const __grid_constant__ Parameters p, const u32* __restrict__ input, u8* output) {{
  {0}::solve<V>({{p, input, output}});
}}
)",
                              family, program_type(variant), variant.wide_offsets ? "u64" : "u32",
                              variant.values == ValueKind::bit, variant.restricted,
                              variant.patterned, variant.shape != Shape::block, variant.rules),
          .name = "traversal.cu"};
}

KernelSource drain_source(unsigned cell_bytes) {
  return {.text = fmt::format(R"(#include "backend/cuda/kernels/drain.cuh"
using namespace kleene;
using Cell = device::AnswerOfSize<{}>::Type;

extern "C" __global__ void count_rows(device::DrainParameters p, u32*, u32*, Cell*) {{
  device::count_rows<Cell>(p);
}}
extern "C" __global__ void write_rows(device::DrainParameters p, u32* count, u32* columns, Cell* values) {{
  device::write_rows<Cell>(p, {{count, columns, values}});
}}
extern "C" __global__ void copy_rows(device::DrainParameters p, u32* count, u32* columns, Cell* values) {{
  device::copy_rows<Cell>(p, {{count, columns, values}});
}}
)",
                              cell_bytes),
          .name = "drain.cu"};
}

KernelSource sort_source() {
  return {.text = R"(#include "backend/cuda/kernels/sort.cuh"
using namespace kleene::device;

extern "C" __global__ void count(SortParameters p) { deal_rows<false>(p); }
extern "C" __global__ void place(SortParameters p) { place_digits(p); }
extern "C" __global__ void move(SortParameters p) { deal_rows<true>(p); }
)",
          .name = "sort.cu"};
}

KernelSource dense_source(unsigned cell_bytes) {
  return {.text = fmt::format(R"(#include "backend/cuda/kernels/dense.cuh"
using namespace kleene;

extern "C" __global__ void write_dense(device::DenseParameters p, const u64* lines, const u32* sources) {{
  device::write_dense<device::AnswerOfSize<{}>::Type>(p, lines, sources);
}}
)",
                              cell_bytes),
          .name = "dense.cu"};
}

KernelSource components_source(bool wide_offsets) {
  return {.text = fmt::format(R"(#include "backend/cuda/kernels/components.cuh"
using namespace kleene;
using namespace kleene::device;

extern "C" __global__ void __launch_bounds__(components_block_threads)
components(const __grid_constant__ ComponentsParameters p, u32* count) {{
  ComponentFinder<{}>(p).run(count);
}}
)",
                              wide_offsets ? "u64" : "u32"),
          .name = "components.cu"};
}

KernelSource sets_source(bool shared_accumulators) {
  return {.text = fmt::format(R"(#include "backend/cuda/kernels/sets/solve.cuh"
namespace sets = kleene::device::sets;

extern "C" __global__ void __launch_bounds__(sets::block_threads, 1)
solve(const __grid_constant__ sets::Parameters p, sets::Outcome* outcome) {{
  sets::solve<{}>(p, outcome);
}}
)",
                              shared_accumulators),
          .name = "sets.cu"};
}

}  // namespace kleene::cuda
