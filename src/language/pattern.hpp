// SPARQL 1.1 property paths, with `.` for any edge and counted repeats.
//
//     choice   = sequence ('|' sequence)*
//     sequence = element ('/' element)*
//     element  = '^'? primary ('*' | '+' | '?' | '{' m (',' n?)? '}')?
//     primary  = label | '.' | '(' choice ')' | '!' barred | '!(' (barred ('|' barred)*)? ')'
//     barred   = '^'? label
#pragma once

#include <string>
#include <vector>

#include "language/source.hpp"

namespace kleene {

inline constexpr std::size_t max_pattern_bytes = 65536;
inline constexpr unsigned max_pattern_depth = 100;
/// Edges that a pattern spells out once its repeats are written in full. `a|b|c` counts as one.
inline constexpr unsigned max_pattern_steps = 120;

/// A syntax tree in which each `^` has been pushed down to the steps.
struct Pattern {
  enum class Kind { step, sequence, choice, repeat };
  struct Label {
    std::string name;
    std::size_t offset;
  };
  static constexpr unsigned unbounded = ~0U;

  Kind kind = Kind::step;
  std::vector<Pattern> parts{};

  /// A step follows one edge that has one of `labels`, or if `negated` none of them.
  std::vector<Label> labels{};
  bool negated = false;
  bool against = false;

  /// How often a repeat takes its one part.
  unsigned least = 0;
  unsigned most = 0;
};

Pattern parse_pattern(const Source& source);

}  // namespace kleene
