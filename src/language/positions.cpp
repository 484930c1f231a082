#include "language/positions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kleene/error.hpp"

namespace kleene {
namespace {

static_assert(max_pattern_steps + 2 <= max_nfa_states);

using Kind = Pattern::Kind;

/// Where the walks that match a part of the pattern begin and end. By default, the empty walk.
struct Fragment {
  StateSet first = 0;
  StateSet last = 0;
  bool optional = true;
};

/// Sorts the alternatives of nested choices into single steps, which share a position, and others.
void flatten(const Pattern& pattern, std::vector<const Pattern*>& steps,
             std::vector<const Pattern*>& others) {
  if (pattern.kind != Kind::choice) {
    (pattern.kind == Kind::step ? steps : others).push_back(&pattern);
    return;
  }
  for (const Pattern& part : pattern.parts) flatten(part, steps, others);
}

class Builder {
 public:
  Positions build(const Pattern& pattern) && {
    const Fragment start = position({});
    positions_.accepting = join(start, fragment(pattern)).last;
    return std::move(positions_);
  }

 private:
  Fragment fragment(const Pattern& pattern) {
    if (pattern.kind == Kind::repeat) return repeat(pattern);
    if (pattern.kind != Kind::sequence) return choice(pattern);
    Fragment whole;
    for (const Pattern& part : pattern.parts) whole = join(whole, fragment(part));
    return whole;
  }

  Fragment choice(const Pattern& pattern) {
    std::vector<const Pattern*> steps;
    std::vector<const Pattern*> others;
    flatten(pattern, steps, others);
    Fragment whole = steps.empty() ? Fragment{.optional = false} : position(std::move(steps));
    for (const Pattern* other : others) {
      const Fragment part = fragment(*other);
      whole = {whole.first | part.first, whole.last | part.last, whole.optional || part.optional};
    }
    return whole;
  }

  /// Built from the last copy to the first, as `x/(x/(x)?)?`.
  Fragment repeat(const Pattern& pattern) {
    // `x{0}` takes up a position too, or nested repeats of it would escape the limit.
    if (pattern.most == 0) position({});
    const bool loops = pattern.most == Pattern::unbounded;
    const unsigned copies = loops ? std::max(pattern.least, 1U) : pattern.most;
    Fragment rest;
    for (unsigned number = copies; number > 0; --number) {
      const Fragment copy = fragment(pattern.parts.front());
      if (loops && number == copies) join(copy, copy);
      rest = join(copy, rest);
      rest.optional = rest.optional || number > pattern.least;
    }
    return rest;
  }

  Fragment position(std::vector<const Pattern*> steps) {
    const auto number = static_cast<u32>(positions_.steps.size());
    if (number > max_pattern_steps) {
      throw InputError(fmt::format(
          "the pattern is too large: with its repeats written out, it has more than {} steps",
          max_pattern_steps));
    }
    positions_.steps.push_back(std::move(steps));
    positions_.follow.push_back(0);
    return {only(number), only(number), false};
  }

  Fragment join(const Fragment& left, const Fragment& right) {
    for_each_state(left.last, [&](u32 last) { positions_.follow[last] |= right.first; });
    return {left.first | (left.optional ? right.first : 0),
            right.last | (right.optional ? left.last : 0), left.optional && right.optional};
  }

  Positions positions_;
};

}  // namespace

Positions positions_of(const Pattern& pattern) { return Builder().build(pattern); }

}  // namespace kleene
