// The kernels that can be compiled: one for each program and shape, since the hungriest path of a
// megakernel sets the registers of all its paths.
#pragma once

#include <compare>
#include <string>

#include "kleene/pipeline.hpp"
#include "plan/launch_plan.hpp"

namespace kleene::cuda {

/// In the order of the alternatives of `Weights`.
enum class WeightType { unit, u8, u32, i64, f64 };

struct Variant {
  Shape shape = Shape::grid;
  ValueKind values = ValueKind::bit;
  WeightType weights = WeightType::unit;
  bool wide_offsets = false;
  bool restricted = false;
  /// Restricted by a pattern too. Its states would crowd the other restrictions out of registers.
  bool patterned = false;
  /// The generated struct of a user's rules, or empty for a built-in program.
  std::string rules{};

  auto operator<=>(const Variant&) const = default;
};

/// Whether its values can hold its weights.
bool is_valid(const Variant& variant);

/// Has the kernels `clear` and `solve`. It is made of fixed words only: no user's text gets in.
KernelSource traversal_source(const Variant& variant);
/// Has the kernels `count_rows`, `write_rows` and `copy_rows`, for answer cells of 4 or 8 bytes.
KernelSource drain_source(unsigned cell_bytes);
/// Has the kernels `count`, `place` and `move`.
KernelSource sort_source();
KernelSource dense_source(unsigned cell_bytes);

/// Has the kernel `components`.
KernelSource components_source(bool wide_offsets);
KernelSource sets_source(bool shared_accumulators);

}  // namespace kleene::cuda
