#pragma once

#include <limits>
#include <string>
#include <variant>

#include "core/array.hpp"
#include "graph/names.hpp"

namespace kleene {

/// An empty or absent cell of an integer column. In a real column it is NaN, in a text column "".
inline constexpr i64 missing_integer = std::numeric_limits<i64>::min();

/// Item `i` is `names[codes[i]]`.
struct TextValues {
  Array<const u32> codes;
  Names names;
};

/// Integers if every filled cell is one, else reals if every one is a number, else text.
using AttributeValues = std::variant<Array<const i64>, Array<const double>, TextValues>;

/// A named column with a value for each arc, or for each node.
struct Attribute {
  /// As the header spells it. The index column is always "index".
  std::string name;
  AttributeValues values;
};

}  // namespace kleene
