#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "core/growing_array.hpp"
#include "graph/name_table.hpp"

namespace kleene {

/// Keeps a column's cells as text until they show what type they all have: numbers at the last
/// cell, and text at the first word. From then on, each distinct text is kept once.
class CellCollector {
 public:
  void append(std::span<const std::string_view> cells);
  bool all_empty() const { return !coded_ && bytes_.size() == 0; }
  AttributeValues finish(bool decimal_commas, unsigned threads);
  /// For cells that name things: numbers only where no two spellings can become one value.
  AttributeValues finish_as_names(unsigned threads);

 private:
  struct Coded {
    NameTable names;
    GrowingArray<u32> codes;
  };

  void catch_up();
  Names::Texts take_cells();
  void turn_to_codes();

  std::size_t count_ = 0;
  /// Falls behind `count_` while the cells are empty, so a column that is never filled costs
  /// nothing.
  GrowingArray<u64> offsets_;
  GrowingArray<char> bytes_;
  std::unique_ptr<Coded> coded_;
};

}  // namespace kleene
