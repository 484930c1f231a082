// Gaussian elimination on boxes. Each in turn takes in copies of the finished boxes that it calls,
// and then loops where it calls itself first or last. The calls that remain are true nesting.
#include "analysis/cfl/machine.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/cfl/normalise.hpp"

namespace kleene::grammar {
namespace {

constexpr u32 unfinished = ~0U;

/// A copy under an index would be solved again for each index.
bool can_inline(const Box& box, const Move& move) {
  return move.kind == Move::Kind::call && !box.carries[move.from];
}

class Eliminator {
 public:
  explicit Eliminator(std::vector<Box>& boxes) : boxes_(boxes), rank_(boxes.size(), unfinished) {
    for (const Box& box : boxes) largest_box_ += box.moves.size();
    spare_moves_ = 16 * largest_box_;
  }

  /// Callees first, on a stack of its own so that depth is no danger.
  void run() {
    std::vector<bool> entered(boxes_.size());
    std::vector<u32> path;
    for (u32 root = 0; root < boxes_.size(); ++root) {
      for (path.push_back(root); !path.empty();) {
        const u32 box = path.back();
        if (entered[box]) {
          path.pop_back();
          if (rank_[box] == unfinished) finish(box);
          continue;
        }
        entered[box] = true;
        for (const Move& move : boxes_[box].moves) {
          if (can_inline(boxes_[box], move) && !entered[move.symbol]) path.push_back(move.symbol);
        }
      }
    }
  }

 private:
  void finish(u32 self) {
    Box& box = boxes_[self];
    // Inside a copy, only boxes that finished later are copied, which ends the copying.
    std::vector<u32> least_rank(box.moves.size());
    for (std::size_t at = 0; at < box.moves.size(); ++at) {
      const Move call = box.moves[at];
      if (!can_inline(box, call)) continue;
      const u32 rank = rank_[call.symbol];
      const Box& callee = boxes_[call.symbol];
      const std::size_t growth = callee.moves.size();
      const bool affordable = growth <= spare_moves_ && box.moves.size() + growth <= largest_box_;
      if (rank == unfinished || rank < least_rank[at] || !affordable) continue;
      spare_moves_ -= growth;
      const u32 base = box.size();
      box.carries.insert(box.carries.end(), callee.carries.begin(), callee.carries.end());
      box.moves[at] = {.from = call.from, .to = base + callee.start};
      box.moves.push_back({.from = base + callee.final, .to = call.to});
      for (const Move& move : callee.moves) {
        box.moves.push_back({base + move.from, move.kind, move.symbol, base + move.to});
      }
      least_rank.resize(box.moves.size(), rank + 1);
    }
    shrink(box);
    turn_recursion_into_loops(box, self);
    shrink(box);
    rank_[self] = finished_++;
  }

  std::vector<Box>& boxes_;
  std::vector<u32> rank_;
  u32 finished_ = 0;
  /// Limits on copying, in moves. Past them a call stays a call.
  std::size_t largest_box_ = 128;
  std::size_t spare_moves_ = 0;
};

}  // namespace

Machine machine_of(const GrammarData& grammar) {
  std::vector<Box> boxes = boxes_of(grammar);
  Eliminator(boxes).run();

  Machine machine;
  for (const auto& symbol : grammar.symbols) {
    machine.indexed.insert(machine.indexed.end(), 2, symbol.indexed);
  }
  std::vector<u32> called{0};
  std::vector<u32> numbers(boxes.size());
  for (u32 number = 0; number < called.size(); ++number) {
    const Box& box = boxes[called[number]];
    const auto base = static_cast<u32>(machine.states.size());
    machine.starts.push_back(base + box.start);
    for (u32 state = 0; state < box.size(); ++state) {
      machine.states.push_back({number, box.carries[state], state == box.final});
    }
    for (const Move& move : box.moves) {
      Move placed{base + move.from, move.kind, move.symbol, base + move.to};
      Machine::State& state = machine.states[placed.from];
      if (move.kind != Move::Kind::call) {
        (move.kind == Move::Kind::empty ? state.empties : state.letters).push_back(placed);
        continue;
      }
      if (numbers[move.symbol] == 0) {
        numbers[move.symbol] = static_cast<u32>(called.size());
        called.push_back(move.symbol);
      }
      placed.symbol = numbers[move.symbol];
      state.calls.push_back(placed);
    }
  }
  return machine;
}

}  // namespace kleene::grammar
