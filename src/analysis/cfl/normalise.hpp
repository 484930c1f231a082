#pragma once

#include <vector>

#include "analysis/cfl/box.hpp"
#include "language/grammar.hpp"

namespace kleene::grammar {

/// A box for each nonterminal that the start symbol needs, with a chain of moves for each rule.
/// Box 0 is for the start symbol alone, and nothing calls it.
std::vector<Box> boxes_of(const GrammarData& grammar);

}  // namespace kleene::grammar
