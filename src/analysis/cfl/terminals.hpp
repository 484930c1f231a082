// Which edges each terminal of a grammar matches.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "graph/graph_data.hpp"
#include "kleene/query.hpp"
#include "language/grammar.hpp"

namespace kleene::grammar {

struct Terminals {
  struct Match {
    /// The letter that an edge with this label reads when it is walked forwards.
    u32 letter = 0;
    /// Empty unless the index is part of the label, as in `call_7`.
    std::string index{};
  };

  /// For each label.
  std::vector<std::vector<Match>> matches;
  std::vector<std::string> warnings;
};

Terminals match_terminals(const GrammarData& grammar, const GraphData& graph);

}  // namespace kleene::grammar
