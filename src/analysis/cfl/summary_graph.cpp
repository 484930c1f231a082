// An edge from each caller to each return would be quadratic where calls are dense. Instead each
// distinct set of callers gets a node, which is fed by the nodes of some of its subsets and by the
// callers that those leave over.
#include "analysis/cfl/summary_graph.hpp"

#include <algorithm>

#include "graph/grouping.hpp"

namespace kleene::grammar {
namespace {

using Member = SetSystem::Member;

/// How many smaller sets are tried as parts of each set.
constexpr std::size_t most_tries = 32;
/// A set this small is as cheap to list as to share.
constexpr u64 least_shared = 16;

struct Callers {
  ColumnSet columns;
  u64 size = 0;
  NodeId node = 0;
};

class Builder {
 public:
  Builder(const Unfolding& cells, const Means& means)
      : cells_(cells), means_(means), nodes_(cells.cell_count(), no_node) {
    for (const auto [cell, node] : cells.endings) {
      nodes_[cell] = count_++;
      ends_.push_back(node);
    }
    for (u32 cell = 0; cell < cells.cell_count(); ++cell) {
      if (cells.top[cell] && nodes_[cell] == no_node) nodes_[cell] = count_++;
    }
    for (const auto [from, to] : cells.copies.items()) {
      if (cells.top[from]) add(nodes_[from], nodes_[to]);
    }
  }

  /// `joins` are all of one family.
  void add_returns(const SetSystem& system, std::span<const SetSystem::Join> joins,
                   std::span<const ColumnSet> returns) {
    const ColumnSet columns = system.columns_of(joins[0].family);
    std::vector<Callers> callers(joins.size());
    std::vector<const Callers*> distinct;
    Twins twins;
    for (u32 at = 0; at < joins.size(); ++at) {
      spare_.assign_intersection(returns[joins[at].left], columns);
      if (spare_.empty()) continue;
      Callers& own = callers[at];
      own.node = nodes_[joins[at].into];
      const u32 first = twins.first_like(
          spare_, 0, at, [&]() -> auto& { return own.columns = spare_; });
      if (first != at) {
        add(callers[first].node, own.node);
        continue;
      }
      own.size = own.columns.size();
      distinct.push_back(&own);
    }
    std::ranges::sort(distinct, std::greater(), &Callers::size);
    for (std::size_t at = 0; at < distinct.size(); ++at) {
      feed(*distinct[at], std::span(distinct).subspan(at + 1), cells_.families[joins[0].family]);
    }
  }

  SummaryGraph finish() && {
    std::vector<NodeId> starts;
    starts.reserve(cells_.starts.size());
    for (const u32 cell : cells_.starts) starts.push_back(nodes_[cell]);
    const auto rows = std::make_shared<Adjacency>(group_pairs(count_, [&](auto list) {
      for (const auto [from, to] : edges_.items()) list(from, to);
    }));
    return {Graph::from_csr({.offsets = std::span<const u64>(rows->offsets),
                             .targets = rows->neighbours,
                             .owner = rows}),
            std::move(ends_), std::move(starts)};
  }

 private:
  void add(NodeId from, NodeId to) {
    edges_.push_back({from, to});
    if (edges_.size() % 4096 != 0) return;
    means_.check(cells_.bytes() + 16 * edges_.size(), "the edges past the grammar's calls");
  }

  /// `smaller` is by falling size.
  void feed(const Callers& set, std::span<const Callers* const> smaller,
            std::span<const Member> members) {
    ColumnSet& rest = rest_ = set.columns;
    u64 left = set.size;
    for (const Callers* part : smaller.first(std::min(smaller.size(), most_tries))) {
      if (std::min(left, part->size) < least_shared) break;
      if (!set.columns.includes(part->columns)) continue;
      spare_.assign_difference(rest, part->columns);
      const u64 fewer = spare_.size();
      if (fewer + 1 >= left) continue;
      add(part->node, set.node);
      std::swap(rest, spare_);
      left = fewer;
    }
    auto member = members.begin();
    rest.for_each([&](u32 column) {
      member = seek(member, members.end(), column, &Member::column);
      add(nodes_[(member++)->set], set.node);
    });
  }

  const Unfolding& cells_;
  const Means& means_;
  /// For each cell of box 0.
  std::vector<NodeId> nodes_;
  NodeId count_ = 0;
  std::vector<NodeId> ends_;
  GrowingArray<Unfolding::Copy> edges_;
  ColumnSet rest_;
  ColumnSet spare_;
};

}  // namespace

SummaryGraph summary_graph(const Unfolding& cells, const Reduction& reduction,
                           std::span<const ColumnSet> returns, const Means& means) {
  Builder builder(cells, means);
  std::vector<SetSystem::Join> joins = reduction.joins;
  std::erase_if(joins, [&](const SetSystem::Join& join) { return !cells.top[join.into]; });
  std::ranges::sort(joins, {}, &SetSystem::Join::family);
  for_each_family(joins,
                  [&](auto family) { builder.add_returns(reduction.system, family, returns); });
  return std::move(builder).finish();
}

}  // namespace kleene::grammar
