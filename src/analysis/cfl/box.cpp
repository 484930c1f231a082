#include "analysis/cfl/box.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "core/vectors.hpp"
#include "graph/grouping.hpp"
#include "graph/strong_components.hpp"

namespace kleene::grammar {
namespace {

/// Equal chains merge by a state a pass, and a long one is not worth that time.
constexpr int most_passes = 32;

bool is_glue(const Box& box, const Move& move) {
  return move.kind == Move::Kind::empty && box.carries[move.from] == box.carries[move.to];
}

void turn_round(Box& box) {
  std::swap(box.start, box.final);
  for (Move& move : box.moves) std::swap(move.from, move.to);
  std::ranges::sort(box.moves);
}

/// Merges the states that the pairs tie into a cycle.
void merge_cycles(Box& box, const std::vector<std::pair<u32, u32>>& ties) {
  const auto list = [&](auto add) {
    for (const auto& [from, to] : ties) add(from, to);
  };
  const auto [count, merged] = strong_components(group_pairs(box.size(), list), nullptr);
  std::vector<bool> carries(count);
  for (u32 state = 0; state < box.size(); ++state) carries[merged[state]] = box.carries[state];
  box.carries = std::move(carries);
  box.start = merged[box.start];
  box.final = merged[box.final];
  for (Move& move : box.moves) move = {merged[move.from], move.kind, move.symbol, merged[move.to]};
  std::erase_if(box.moves, [](const Move& move) {
    return move.kind == Move::Kind::empty && move.from == move.to;
  });
  sort_unique(box.moves);
}

void merge_empty_cycles(Box& box) {
  std::vector<std::pair<u32, u32>> ties;
  for (const Move& move : box.moves) {
    if (is_glue(box, move)) ties.emplace_back(move.from, move.to);
  }
  merge_cycles(box, ties);
}

/// States with the same moves have the same future, as has one whose only move is empty.
void merge_equal_futures(Box& box) {
  std::map<std::pair<bool, std::vector<Move>>, u32> first_with;
  std::vector<std::pair<u32, u32>> ties;
  for (u32 state = 0; state < box.size(); ++state) {
    if (state == box.final) continue;
    const auto own = std::ranges::equal_range(box.moves, state, {}, &Move::from);
    std::vector<Move> moves(own.begin(), own.end());
    const bool passes_on = moves.size() == 1 && is_glue(box, moves[0]);
    for (Move& move : moves) move.from = 0;
    const u32 twin = passes_on
                         ? moves[0].to
                         : first_with.try_emplace({box.carries[state], moves}, state).first->second;
    ties.insert(ties.end(), {{state, twin}, {twin, state}});
  }
  merge_cycles(box, ties);
}

}  // namespace

void shrink(Box& box) {
  u32 before = 0;
  for (int pass = 0; pass < most_passes && box.size() != before; ++pass) {
    before = box.size();
    merge_empty_cycles(box);
    // Equal pasts come first: such states would hold equal sets, and so repeat the solver's work.
    turn_round(box);
    merge_equal_futures(box);
    turn_round(box);
    if (box.size() == before) merge_equal_futures(box);
  }
}

void turn_recursion_into_loops(Box& box, u32 self) {
  const bool start_is_first = std::ranges::count(box.moves, box.start, &Move::to) == 0;
  const bool final_is_last = std::ranges::count(box.moves, box.final, &Move::from) == 0;
  for (Move& move : box.moves) {
    if (move.kind != Move::Kind::call || move.symbol != self) continue;
    if (start_is_first && move.from == box.start) {
      move = {.from = box.final, .to = move.to};
    } else if (final_is_last && move.to == box.final) {
      move = {.from = move.from, .to = box.start};
    }
  }
}

}  // namespace kleene::grammar
