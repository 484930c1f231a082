#include "io/words.hpp"

#include <fmt/core.h>

#include "core/quoted.hpp"
#include "kleene/error.hpp"

namespace kleene {

std::string_view Words::word() {
  peek();
  const char* const begin = at_;
  while (!ends_word(*at_)) ++at_;
  return {begin, at_};
}

NodeId Words::node_count() {
  const u64 count = natural(fmt::format("the number of nodes, at most {}", max_node_count));
  try {
    check_node_count(count);
  } catch (const InputError& error) {
    fail(error.what());
  }
  return static_cast<NodeId>(count);
}

void Words::other_weight(WeightBatch& weights) {
  const Words before = *this;
  if (!weights.add(word(), block_, before.at_)) before.fail_expected("a weight");
}

void Words::fail_expected(std::string_view what) const {
  const std::string_view found = Words(*this).word();
  fail(fmt::format("expected {}, found {}", what,
                   found.empty() ? "the end of the line" : in_quotes(found)));
}

void Words::fail_node(u64 number, NodeId node_count) const {
  fail(
      fmt::format("there is no node {}: the header numbers them from 1 to {}", number, node_count));
}

}  // namespace kleene
