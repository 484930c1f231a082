// Patterns and witnesses by another method than the library's: no automaton and no search, but the
// algebra of matrices whose entry (u, v) is the best walk from u to v. For tiny graphs.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "support/random.hpp"

namespace kleene::test {

struct Walk {
  std::int64_t weight = 0;
  std::size_t length = 0;
  /// Last edge first, so that the default order is that of witnesses.
  std::vector<EdgeIndex> rows{};

  auto operator<=>(const Walk&) const = default;
};

class Walks {
 public:
  explicit Walks(NodeId size) : size_(size), best_(std::size_t{size} * size) {}

  static Walks empty_walks(NodeId size) {
    Walks walks(size);
    for (NodeId node = 0; node < size; ++node) walks.offer(node, node, {});
    return walks;
  }

  const std::optional<Walk>& at(NodeId from, NodeId to) const { return best_[from * size_ + to]; }

  void offer(NodeId from, NodeId to, const Walk& walk) {
    auto& best = best_[from * size_ + to];
    if (!best || walk < *best) best = walk;
  }

  Walks either(Walks other) const {
    for_each([&](NodeId from, NodeId to, const Walk& walk) { other.offer(from, to, walk); });
    return other;
  }

  Walks then(const Walks& other) const {
    Walks joined(size_);
    for_each([&](NodeId from, NodeId middle, const Walk& first) {
      for (NodeId to = 0; to < size_; ++to) {
        if (!other.at(middle, to)) continue;
        Walk walk = *other.at(middle, to);
        walk.weight += first.weight;
        walk.length += first.length;
        walk.rows.insert(walk.rows.end(), first.rows.begin(), first.rows.end());
        joined.offer(from, to, walk);
      }
    });
    return joined;
  }

  Walks optional() const { return either(empty_walks(size_)); }

  Walks star() const {
    Walks walks = optional();
    for (NodeId covered = 1; covered < size_; covered *= 2) walks = walks.then(walks);
    return walks;
  }

 private:
  void for_each(const std::function<void(NodeId, NodeId, const Walk&)>& visit) const {
    for (NodeId at = 0; at < best_.size(); ++at) {
      if (best_[at]) visit(at / size_, at % size_, *best_[at]);
    }
  }

  NodeId size_;
  std::vector<std::optional<Walk>> best_;
};

/// Draws a pattern's text together with its meaning on one graph with integer weights.
class PatternOracle {
 public:
  struct Drawn {
    std::string text;
    Walks walks;
  };

  PatternOracle(const TestGraph& graph, const Restrictions& restrictions, Analysis analysis,
                Direction direction)
      : graph_(graph), restrictions_(restrictions), analysis_(analysis), direction_(direction) {}

  Walks any_walk() const { return step(~0U, false).star(); }

  Drawn draw(Random& random, unsigned depth, bool against = false) const {
    const auto part = [&](bool way) { return draw(random, depth - 1, way); };
    const std::uint64_t kind = depth == 0 ? 0 : random.below(10);
    if (kind == 0) return draw_step(random, against);
    Drawn one = part(kind == 1 ? !against : against);
    const std::string text = "(" + one.text + ")";
    if (kind == 1) return {"^" + text, one.walks};
    if (kind == 2) return {text + "*", one.walks.star()};
    if (kind == 3) return {text + "+", one.walks.then(one.walks.star())};
    if (kind == 4) return {text + "?", one.walks.optional()};
    if (kind == 5) return {text + "{1,2}", one.walks.then(one.walks.optional())};
    if (kind == 6) return {text + "{2,}", one.walks.then(one.walks).then(one.walks.star())};
    const Drawn other = part(against);
    if (kind == 7) return {one.text + "|" + other.text, one.walks.either(other.walks)};
    return {text + "/(" + other.text + ")",
            against ? other.walks.then(one.walks) : one.walks.then(other.walks)};
  }

 private:
  Drawn draw_step(Random& random, bool against) const {
    const std::uint64_t label = random.below(graph_.labels.size());
    const std::string& name = graph_.labels[label];
    const unsigned bit = 1U << label;
    switch (random.below(7)) {
      case 0:
        return {".", step(~0U, against)};
      case 1:
        return {"!" + name, step(~bit, against)};
      case 2:
        return {"^" + name, step(bit, !against)};
      case 3:
        return {"!(a|^" + name + ")", step(~1U, against).either(step(~bit, !against))};
      default:
        return {name, step(bit, against)};
    }
  }

  Walks step(unsigned labels, bool against) const {
    const auto lists = [](const auto& list, auto item) {
      return std::ranges::count(*list, item) > 0;
    };
    const Restrictions& rules = restrictions_;
    const bool both = direction_ == Direction::undirected;
    const bool backward = against != (direction_ == Direction::reverse);
    Walks walks(graph_.node_count);
    for (EdgeIndex row = 0; row < graph_.edges.size(); ++row) {
      const Edge& edge = graph_.edges[row];
      const auto cuts_it = [&](const Cut& cut) {
        return cut.src == edge.src && cut.dst == edge.dst &&
               cut.label.value_or(edge.label) == edge.label;
      };
      if ((labels >> edge.label & 1U) == 0 || (rules.labels && !lists(rules.labels, edge.label)) ||
          (rules.cut && std::ranges::any_of(*rules.cut, cuts_it))) {
        continue;
      }
      const auto add = [&](NodeId from, NodeId to) {
        if (rules.avoid && lists(rules.avoid, to)) return;
        walks.offer(
            from, to,
            {analysis_ == Analysis::distances ? std::get<std::int64_t>(edge.weight) : 1, 1, {row}});
      };
      if (both || !backward) add(edge.src, edge.dst);
      if (both || backward) add(edge.dst, edge.src);
    }
    return walks;
  }

  const TestGraph& graph_;
  const Restrictions& restrictions_;
  Analysis analysis_;
  Direction direction_;
};

}  // namespace kleene::test
