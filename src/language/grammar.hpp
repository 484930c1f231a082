// A context-free grammar as the user wrote it.
#pragma once

#include <string>
#include <vector>

#include "language/source.hpp"
#include "portable/types.hpp"

namespace kleene {

inline constexpr std::size_t max_grammar_words = 100'000;

struct GrammarData {
  struct Symbol {
    std::string name;
    /// The name ends in `_i`. All such symbols of a rule stand for one index.
    bool indexed = false;
    /// The right sides of its rules, in which `2 * symbol + 1` is a symbol read backwards.
    std::vector<std::vector<u32>> rules{};

    bool terminal() const { return rules.empty(); }
    bool operator==(const Symbol&) const = default;
  };

  std::vector<Symbol> symbols;
  u32 start = 0;

  bool operator==(const GrammarData&) const = default;
};

/// Reads either form: `S -> a S b | eps`, or lines of `S X Y` followed by `Count:` and the start.
GrammarData parse_grammar(const Source& source);

}  // namespace kleene
