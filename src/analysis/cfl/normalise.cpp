// An index multiplies the work of every state that carries it, so rules are arranged to carry it
// through as few states as can be: indexed helpers are written out, which brings the two ends of a
// bracket into one rule, and what lies between the ends is solved once, as a nonterminal.
#include "analysis/cfl/normalise.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace kleene::grammar {
namespace {

using Body = std::vector<u32>;

/// A rule that would grow more than this keeps its helpers, as it must if they are recursive.
constexpr std::size_t most_growth = 64;

class Normaliser {
 public:
  explicit Normaliser(const GrammarData& grammar) : grammar_(grammar) {}

  std::vector<Box> boxes() && {
    // Box 0 is listed under no word, so no call can find it.
    words_.push_back({2 * grammar_.start});
    std::vector<Box> boxes;
    while (boxes.size() < words_.size())
      boxes.push_back(build(words_[boxes.size()], boxes.empty()));
    return boxes;
  }

 private:
  bool indexed(u32 symbol) const { return grammar_.symbols[symbol / 2].indexed; }
  bool terminal(u32 symbol) const { return grammar_.symbols[symbol / 2].terminal(); }

  Body rule_of(u32 symbol, Body body) const {
    if (symbol % 2 == 0) return body;
    std::ranges::reverse(body);
    for (u32& part : body) part ^= 1;
    return body;
  }

  std::vector<Body> without_indexed_helpers(const Body& rule) const {
    std::vector<Body> done;
    std::vector<Body> pending{rule};
    std::size_t written = 0;
    while (!pending.empty()) {
      const Body body = std::move(pending.back());
      pending.pop_back();
      const auto helper =
          std::ranges::find_if(body, [&](u32 part) { return indexed(part) && !terminal(part); });
      if (helper == body.end()) {
        done.push_back(body);
        continue;
      }
      for (const Body& inner : grammar_.symbols[*helper / 2].rules) {
        written += body.size() + inner.size();
        if (written > most_growth * rule.size()) return {rule};
        Body& longer = pending.emplace_back(rule_of(*helper, inner));
        longer.insert(longer.begin(), body.begin(), helper);
        longer.insert(longer.end(), helper + 1, body.end());
      }
    }
    return done;
  }

  u32 box_for(const Body& word) {
    const auto [found, fresh] = boxes_.try_emplace(word, static_cast<u32>(words_.size()));
    if (fresh) words_.push_back(word);
    return found->second;
  }

  /// A word of one symbol stands for that symbol's rules, and a longer one for itself.
  Box build(Body word, bool top) {
    const bool own = word.size() == 1 && !top;
    const bool carrying = own && indexed(word[0]);
    Box box{.carries = {carrying, carrying}, .start = 0, .final = 1};
    std::vector<Body> rules = own ? grammar_.symbols[word[0] / 2].rules : std::vector(1, word);
    for (Body& rule : rules) {
      if (own) rule = rule_of(word[0], std::move(rule));
      for (const Body& body : without_indexed_helpers(rule)) add_chain(box, body);
    }
    return box;
  }

  void add_chain(Box& box, const Body& body) {
    const auto is_indexed = [&](u32 part) { return indexed(part); };
    const auto is_terminal = [&](u32 part) { return terminal(part); };
    const bool always = box.carries[box.start];
    const auto scope_end = std::find_if(body.rbegin(), body.rend(), is_indexed).base();
    u32 state = box.start;
    const auto add = [&](Move::Kind kind, u32 symbol, bool carrying) {
      const u32 next = box.add_state(always || carrying);
      box.moves.push_back({std::exchange(state, next), kind, symbol, next});
    };
    for (auto at = body.begin(); at != body.end();) {
      auto end = at + 1;
      if (box.carries[state] && at < scope_end && !indexed(*at)) {
        const auto run_end = std::find_if(at, scope_end, is_indexed);
        if (!std::all_of(at, run_end, is_terminal)) end = run_end;
        // A run of terminals is scanned once, not from each of them.
        for (; end != run_end; ++end) add(Move::Kind::letter, *at++, true);
      }
      const bool carrying = end < scope_end && (box.carries[state] || indexed(*at));
      if (end == at + 1 && terminal(*at)) {
        add(Move::Kind::letter, *at, carrying);
      } else {
        if (indexed(*at) && !box.carries[state]) add(Move::Kind::empty, 0, true);
        add(Move::Kind::call, box_for({at, end}), carrying);
      }
      at = end;
    }
    box.moves.push_back({.from = state, .to = box.final});
  }

  const GrammarData& grammar_;
  /// What each box derives.
  std::vector<Body> words_;
  std::map<Body, u32> boxes_;
};

}  // namespace

std::vector<Box> boxes_of(const GrammarData& grammar) { return Normaliser(grammar).boxes(); }

}  // namespace kleene::grammar
