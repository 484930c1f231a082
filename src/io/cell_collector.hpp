#pragma once

#include <span>
#include <string_view>

#include "core/growing_array.hpp"
#include "graph/attribute.hpp"

namespace kleene {

/// Keeps a column's cells as text until the last has shown what type they all have.
class CellCollector {
 public:
  void append(std::span<const std::string_view> cells);
  bool all_empty() const { return bytes_.size() == 0; }
  AttributeValues finish(bool decimal_commas, unsigned threads);
  /// For cells that name things: numbers only where no two spellings can become one value.
  AttributeValues finish_as_names(unsigned threads);

 private:
  void catch_up();

  std::size_t count_ = 0;
  /// Falls behind `count_` while the cells are empty, so a column that is never filled costs
  /// nothing.
  GrowingArray<u64> offsets_;
  GrowingArray<char> bytes_;
};

}  // namespace kleene
