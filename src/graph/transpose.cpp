// A stable counting sort of the arcs by head, in two passes so that neither writes at random: arcs
// first go to the bucket of their head, and each bucket is then sorted within the cache.
#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>
#include <vector>

#include "core/parallel.hpp"
#include "graph/columns.hpp"
#include "graph/rearrange.hpp"

namespace kleene {
namespace {

class Transposer {
 public:
  Transposer(const Adjacency& arcs, unsigned threads)
      : arcs_(arcs),
        threads_(threads),
        node_count_(arcs.offsets.size() - 1),
        arc_count_(arcs.neighbours.size()),
        shift_(std::clamp(static_cast<int>(std::bit_width(node_count_)) - 9, 8, 16)),
        bucket_count_((node_count_ >> shift_) + 1),
        part_size_(std::max<u64>(arc_count_ / (u64{4} * threads), 1U << 16)),
        part_starts_((arc_count_ / part_size_ + 1) * bucket_count_),
        bucket_starts_(bucket_count_ + 1),
        low_heads_(Array<u16>::uninitialised(arc_count_)),
        offsets_(Array<EdgeIndex>::uninitialised(node_count_ + 1)) {
    size_buckets();
    const u32 low_mask = (1U << shift_) - 1;
    to_buckets(low_heads_.data(),
               [&](u64 arc, NodeId) { return static_cast<u16>(arcs_.neighbours[arc] & low_mask); });
    size_rows();
  }

  Array<const EdgeIndex> offsets() const { return offsets_; }

  /// The column `item(arc, tail)` in the order of the transpose.
  template <class Item>
  auto carry(Item item) const {
    using T = decltype(item(0, 0));
    auto column = Array<T>::uninitialised(arc_count_);
    to_buckets(column.data(), item);
    for_each_bucket([&](u64 bucket, std::span<const EdgeIndex> rows) {
      const u64 first = bucket_starts_[bucket];
      const std::vector<T> items(column.data() + first, column.data() + bucket_starts_[bucket + 1]);
      std::vector<u64> next(rows.begin(), rows.end());
      for (u64 at = 0; at < items.size(); ++at) column[next[low_heads_[first + at]]++] = items[at];
    });
    return Array<const T>(column);
  }

 private:
  void size_buckets() {
    parallel_for(arc_count_, part_size_, threads_, [&](u64 begin, u64 end) {
      u64* counts = &part_starts_[begin / part_size_ * bucket_count_];
      for (u64 arc = begin; arc < end; ++arc) ++counts[arcs_.neighbours[arc] >> shift_];
    });
    u64 total = 0;
    for (u64 bucket = 0; bucket < bucket_count_; ++bucket) {
      for (u64 at = bucket; at < part_starts_.size(); at += bucket_count_) {
        total += std::exchange(part_starts_[at], total);
      }
      bucket_starts_[bucket + 1] = total;
    }
  }

  void size_rows() {
    for_each_bucket([&](u64 bucket, std::span<EdgeIndex> rows) {
      std::ranges::fill(rows, 0);
      for (u64 at = bucket_starts_[bucket]; at < bucket_starts_[bucket + 1]; ++at) {
        ++rows[low_heads_[at]];
      }
      std::exclusive_scan(rows.begin(), rows.end(), rows.begin(), bucket_starts_[bucket]);
    });
  }

  template <class T, class Item>
  void to_buckets(T* column, Item item) const {
    parallel_for(arc_count_, part_size_, threads_, [&](u64 begin, u64 end) {
      const u64* starts = &part_starts_[begin / part_size_ * bucket_count_];
      std::vector<u64> next(starts, starts + bucket_count_);
      auto tail = static_cast<NodeId>(std::ranges::upper_bound(arcs_.offsets, begin) -
                                      arcs_.offsets.begin() - 1);
      for (u64 arc = begin; arc < end; ++arc) {
        while (arcs_.offsets[tail + 1] <= arc) ++tail;
        column[next[arcs_.neighbours[arc] >> shift_]++] = item(arc, tail);
      }
    });
  }

  /// The last bucket's rows include the closing offset.
  template <class Body>
  void for_each_bucket(Body body) const {
    parallel_for(bucket_count_, 1, arc_count_ > part_size_ ? threads_ : 1, [&](u64 bucket, u64) {
      const u64 first = bucket << shift_;
      body(bucket, offsets_.subspan(first, std::min(u64{1} << shift_, node_count_ + 1 - first)));
    });
  }

  const Adjacency& arcs_;
  unsigned threads_;
  u64 node_count_;
  u64 arc_count_;
  int shift_;
  u64 bucket_count_;
  u64 part_size_;
  /// For each part of the arcs and each bucket, where the part's share of the bucket starts.
  std::vector<u64> part_starts_;
  std::vector<u64> bucket_starts_;
  /// In bucket order, each arc's head less the first node of its bucket.
  Array<u16> low_heads_;
  Array<EdgeIndex> offsets_;
};

}  // namespace

Adjacency transpose(const Adjacency& arcs, unsigned threads) {
  const Transposer transposer(arcs, thread_count(threads));
  const auto carry = [&](const auto& column) {
    return transposer.carry([&](u64 arc, NodeId) { return column[arc]; });
  };
  Adjacency turned;
  turned.offsets = transposer.offsets();
  turned.neighbours = transposer.carry([](u64, NodeId tail) { return tail; });
  visit_weights(arcs.weights, [&](const auto& column) { turned.weights = carry(column); });
  if (!arcs.codes.empty()) turned.codes = carry(arcs.codes);
  return turned;
}

}  // namespace kleene
