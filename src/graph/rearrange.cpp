#include "graph/rearrange.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <vector>

#include "core/parallel.hpp"
#include "graph/columns.hpp"
#include "kleene/error.hpp"

namespace kleene {
namespace {

constexpr u64 arcs_per_task = 1U << 16;

/// Calls `body(first, last)` on ranges of the rows that have arcs, balanced by arcs.
template <class Body>
void for_rows(std::span<const EdgeIndex> offsets, unsigned threads, Body body) {
  parallel_for(offsets.back(), arcs_per_task, threads, [&](u64 begin, u64 end) {
    body(std::ranges::lower_bound(offsets, begin) - offsets.begin(),
         std::ranges::lower_bound(offsets, end) - offsets.begin());
  });
}

/// Finds the stable order of one row at a time, with no branch on the keys.
class RowSorter {
 public:
  explicit RowSorter(u64 node_count) : key_bits_(static_cast<int>(std::bit_width(node_count))) {}

  /// The places of `keys` in rising order of key.
  std::span<const u32> sort(std::span<const NodeId> keys) {
    if (keys.size() > no_node) throw InputError("cannot reorder a node with over 2^32 edges");
    order_.resize(keys.size());
    if (keys.size() <= 96) {
      by_rank(keys);
    } else {
      by_digits(keys);
    }
    return order_;
  }

 private:
  void by_rank(std::span<const NodeId> keys) {
    for (u32 at = 0; at < keys.size(); ++at) {
      const auto key = static_cast<int>(keys[at]);
      u32 rank = 0;
      for (u32 other = 0; other < keys.size(); ++other) {
        rank += static_cast<int>(keys[other]) < key + (other < at ? 1 : 0) ? 1 : 0;
      }
      order_[rank] = at;
    }
  }

  void by_digits(std::span<const NodeId> keys) {
    std::iota(order_.begin(), order_.end(), 0U);
    spare_.resize(keys.size());
    for (int shift = 0; shift < key_bits_; shift += 8) {
      std::array<u32, 256> next{};
      for (const NodeId key : keys) ++next[key >> shift & 255];
      std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
      for (const u32 at : order_) spare_[next[keys[at] >> shift & 255]++] = at;
      order_.swap(spare_);
    }
  }

  int key_bits_;
  std::vector<u32> order_;
  std::vector<u32> spare_;
};

}  // namespace

Adjacency concatenate(const Adjacency& first, const Adjacency& second, unsigned threads) {
  auto offsets = Array<EdgeIndex>::uninitialised(first.offsets.size());
  parallel_for(offsets.size(), arcs_per_task, threads, [&](u64 begin, u64 end) {
    for (u64 at = begin; at < end; ++at) offsets[at] = first.offsets[at] + second.offsets[at];
  });
  const auto join = [&]<class T>(const Array<const T>& left, const Array<const T>& right) {
    auto column = Array<T>::uninitialised(offsets.back());
    for_rows(offsets, threads, [&](u64 begin, u64 end) {
      T* out = column.data() + offsets[begin];
      for (u64 node = begin; node < end; ++node) {
        out = std::copy(left.data() + first.offsets[node], left.data() + first.offsets[node + 1],
                        out);
        out = std::copy(right.data() + second.offsets[node],
                        right.data() + second.offsets[node + 1], out);
      }
    });
    return Array<const T>(column);
  };
  Adjacency both;
  both.offsets = offsets;
  both.neighbours = join(first.neighbours, second.neighbours);
  visit_weights(first.weights, [&]<class Column>(const Column& column) {
    both.weights = join(column, std::get<Column>(second.weights));
  });
  if (!first.codes.empty()) both.codes = join(first.codes, second.codes);
  return both;
}

Adjacency renumber(const Adjacency& arcs, std::span<const NodeId> to_user,
                   std::span<const NodeId> from_user, unsigned threads) {
  auto offsets = Array<EdgeIndex>::uninitialised(arcs.offsets.size());
  offsets[0] = 0;
  parallel_for(to_user.size(), arcs_per_task, threads, [&](u64 begin, u64 end) {
    for (u64 node = begin; node < end; ++node) {
      offsets[node + 1] = arcs.offsets[to_user[node] + 1] - arcs.offsets[to_user[node]];
    }
  });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());

  Adjacency moved;
  moved.offsets = offsets;
  using Mover = std::function<void(u64 from, u64 to, std::span<const u32> order)>;
  std::vector<Mover> movers;
  const auto carry = [&]<class T>(const Array<const T>& column) {
    auto target = Array<T>::uninitialised(column.size());
    movers.emplace_back([in = column.data(), out = target.data()](u64 from, u64 to, auto order) {
      for (const u32 at : order) out[to++] = in[from + at];
    });
    return Array<const T>(target);
  };
  visit_weights(arcs.weights, [&](const auto& column) { moved.weights = carry(column); });
  if (!arcs.codes.empty()) moved.codes = carry(arcs.codes);

  auto neighbours = Array<NodeId>::uninitialised(arcs.neighbours.size());
  for_rows(offsets, threads, [&](u64 begin, u64 end) {
    constexpr u64 ahead = 4;
    RowSorter sorter(to_user.size());
    std::vector<NodeId> heads;
    for (u64 node = begin; node < end; ++node) {
      if (node + 2 * ahead < end) {
        __builtin_prefetch(&arcs.offsets[to_user[node + 2 * ahead]]);
        __builtin_prefetch(arcs.neighbours.data() + arcs.offsets[to_user[node + ahead]]);
      }
      const u64 from = arcs.offsets[to_user[node]];
      heads.resize(offsets[node + 1] - offsets[node]);
      for (u64 at = 0; at < heads.size(); ++at) heads[at] = from_user[arcs.neighbours[from + at]];
      const auto order = sorter.sort(heads);
      u64 to = offsets[node];
      for (const Mover& move : movers) move(from, to, order);
      for (const u32 at : order) neighbours[to++] = heads[at];
    }
  });
  moved.neighbours = neighbours;
  return moved;
}

Array<const u32> flip_codes(const Adjacency& arcs, unsigned threads) {
  auto codes = Array<u32>::uninitialised(arcs.neighbours.size());
  parallel_for(codes.size(), arcs_per_task, threads, [&](u64 begin, u64 end) {
    for (u64 arc = begin; arc < end; ++arc)
      codes[arc] = arcs.codes.empty() ? 1 : arcs.codes[arc] ^ 1;
  });
  return codes;
}

}  // namespace kleene
