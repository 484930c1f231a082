#pragma once

#include <string_view>

#include "graph/builder.hpp"
#include "io/numbers.hpp"
#include "io/rows.hpp"
#include "io/weight_collector.hpp"

namespace kleene {

/// Steps through the blank-separated words of a block, for formats that number their nodes from 1.
/// Each method takes what it expects, to name it in the error.
class Words {
 public:
  explicit Words(const Block& block) : block_(block), at_(block.begin()) {}

  bool at_block_end() const { return at_ == block_.end(); }
  /// The first character of the next word, or '\n' if the line has no more.
  char peek() {
    while (is_blank(*at_)) ++at_;
    return *at_;
  }
  bool at_line_end() { return peek() == '\n'; }
  void skip_line() {
    while (*at_++ != '\n') {
    }
  }
  void finish_line() {
    if (!at_line_end()) fail_expected("the end of the line");
    ++at_;
  }

  /// Empty at the end of the line.
  std::string_view word();
  u64 natural(std::string_view what) {
    peek();
    u64 value = 0;
    const char* const end = scan_digits(at_, value);
    if (end == at_ || !ends_word(*end)) fail_expected(what);
    at_ = end;
    return value;
  }
  /// Counted from 0.
  NodeId node(NodeId node_count) {
    const u64 number = natural("a node number");
    if (number - 1 >= node_count) fail_node(number, node_count);
    return static_cast<NodeId>(number - 1);
  }
  NodeId node_count();
  void weight(WeightBatch& weights) {
    peek();
    u64 value = 0;
    const char* const end = scan_digits(at_, value);
    if (end == at_ || !ends_word(*end)) return other_weight(weights);
    at_ = end;
    weights.add_natural(value);
  }

  [[noreturn]] void fail(std::string_view message) const { block_.fail(at_, message); }
  [[noreturn]] void fail_expected(std::string_view what) const;

 private:
  static bool ends_word(char c) { return is_blank(c) || c == '\n'; }
  void other_weight(WeightBatch& weights);
  [[noreturn]] void fail_node(u64 number, NodeId node_count) const;

  Block block_;
  const char* at_;
};

}  // namespace kleene
