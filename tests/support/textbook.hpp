// Context-free reachability as the textbooks solve it: every index and reversal written out, rules
// of two symbols, and a worklist of facts (Melski and Reps, 2000), shortest first.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/test_graph.hpp"

namespace kleene::test {

/// Words such as `a`, `^A` and `call_i`. The first rule's head is the start symbol.
struct Production {
  std::string head;
  std::vector<std::string> body;
};

/// As `Grammar::parse` reads them.
std::string grammar_text(const std::vector<Production>& rules);

/// The length of the shortest walk between each pair that one joins. An index is part of a label,
/// as in `call_0`, and is less than `index_count`.
std::map<std::pair<NodeId, NodeId>, std::size_t> textbook_pairs(
    const TestGraph& graph, const std::vector<Production>& rules, unsigned index_count);

}  // namespace kleene::test
