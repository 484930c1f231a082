// Reading rows: four arcs to a load, and long rows cut into chunks.
#pragma once

#include "backend/cuda/kernels/memory.cuh"
#include "backend/cuda/kernels/parameters.cuh"
#include "backend/cuda/kernels/warp.cuh"

namespace kleene::device {

template <class Weight>
inline constexpr bool is_stored = true;
template <>
inline constexpr bool is_stored<UnitWeight> = false;

/// Places without an arc have the node `no_node`, and a code that is safe to look up.
template <class V>
struct FourArcs {
  Pack<u32, 4> nodes = {no_node, no_node, no_node, no_node};
  Pack<typename V::Weight, 4> weights = {};
  Pack<u32, 4> codes = {};

  /// Whether the row goes on past this head.
  bool take_more_mark() {
    const bool more = nodes.at[3] != no_node && (nodes.at[3] & more_arcs) != 0;
    if (more) nodes.at[3] &= ~more_arcs;
    return more;
  }
};

template <class V>
struct ArcRange {
  typename V::Offset begin = 0;
  typename V::Offset end = 0;

  bool empty() const { return begin >= end; }
  /// Moves to the start of the next aligned four, or of a later one.
  void advance(u32 fours = 1) { begin = (begin / 4 + fours) * 4; }
};

/// Arcs of one slot, or with `no_node` none.
template <class V>
struct SlotArcs {
  u32 slot = no_node;
  ArcRange<V> range;
};

/// One query streams through rows once, and they must not push its values out of L2.
template <class V, Reuse heads_reuse = Reuse::likely, Reuse rows_reuse = Reuse::likely>
class Arcs {
 public:
  using Offset = typename V::Offset;
  using Weights = Pack<typename V::Weight, 4>;

  explicit Arcs(const ArcArrays& arrays) : arrays_(arrays) {}

  ArcRange<V> row(u32 node) const {
    const auto* offsets = static_cast<const Offset*>(arrays_.offsets) + node;
    return {__ldg(offsets), __ldg(offsets + 1)};
  }

  FourArcs<V> head(u32 node) const {
    return load<heads_reuse>(arrays_.heads, arrays_.head_weights, arrays_.head_codes, node);
  }

  const void* head_address(u32 node) const { return arrays_.heads + u64{node} * head_arcs; }

  /// The arcs of `range` among the aligned four that it starts in. The arrays are padded for this.
  FourArcs<V> front(ArcRange<V> range) const {
    if (range.empty()) return {};
    const Offset four = range.begin / 4;
    FourArcs<V> arcs = load<rows_reuse>(arrays_.neighbours, arrays_.weights, arrays_.codes, four);
    for (u32 k = 0; k < 4; ++k) {
      if (four * 4 + k < range.begin || four * 4 + k >= range.end) arcs.nodes.at[k] = no_node;
    }
    return arcs;
  }

 private:
  template <Reuse reuse>
  static FourArcs<V> load(const u32* nodes, const void* weights, const u32* codes, u64 four) {
    FourArcs<V> arcs;
    arcs.nodes = load_constant<reuse>(reinterpret_cast<const Pack<u32, 4>*>(nodes) + four);
    if constexpr (is_stored<typename V::Weight>) {
      arcs.weights = load_constant<reuse>(static_cast<const Weights*>(weights) + four);
    }
    if (V::restricted && codes != nullptr) {
      arcs.codes = load_constant<reuse>(reinterpret_cast<const Pack<u32, 4>*>(codes) + four);
    }
    return arcs;
  }

  const ArcArrays& arrays_;
};

/// Rows waiting for the whole team, in pieces that end on aligned fours.
template <class V>
struct ChunkList {
  Chunk* chunks;
  u32* count;
  u32 capacity;

  /// Called by whole warps. Returns what did not fit, which the caller must walk itself.
  ArcRange<V> add(u32 slot, ArcRange<V> range) const {
    if (!warp_any(!range.empty())) return range;
    const u32 wanted = pieces(range);
    const u32 end = warp_running_sum(wanted);
    const u32 first = warp_reserve(count, from_lane(end, 31)) + end - wanted;
    const u32 taken = least(wanted, capacity - least(first, capacity));

    constexpr u32 few = 4;
    if (taken <= few) {
#pragma unroll 1
      for (u32 i = 0; i < taken; ++i) chunks[first + i] = piece(slot, range, i);
    }
    for (u32 hubs = warp_ballot(taken > few); hubs != 0; hubs &= hubs - 1) {
      const u32 owner = __ffs(hubs) - 1;
      const ArcRange<V> row = {from_lane(range.begin, owner), from_lane(range.end, owner)};
      const u32 hub = from_lane(slot, owner);
      const u32 place = from_lane(first, owner);
      const u32 total = from_lane(taken, owner);
#pragma unroll 1
      for (u32 i = lane_id(); i < total; i += 32) chunks[place + i] = piece(hub, row, i);
    }
    if (taken != 0) range.advance(taken * (piece_arcs(range) / 4));
    return range;
  }

  SlotArcs<V> at(u32 index) const {
    const Chunk chunk = chunks[index];
    const auto begin = static_cast<typename V::Offset>(chunk.begin);
    return {chunk.slot, {begin, begin + chunk.count}};
  }

 private:
  /// A block has a short list and few threads, so it cuts a huge row into longer pieces.
  static u32 piece_arcs(ArcRange<V> range) {
    constexpr u32 most_pieces = 256;
    return V::whole_grid
               ? chunk_arcs
               : ((range.end - range.begin) / (most_pieces * chunk_arcs) + 1) * chunk_arcs;
  }

  static u32 pieces(ArcRange<V> range) {
    const u32 size = piece_arcs(range);
    return range.empty() ? 0 : (range.end - range.begin / 4 * 4 - 1) / size + 1;
  }

  static Chunk piece(u32 slot, ArcRange<V> range, u32 number) {
    const u32 size = piece_arcs(range);
    const u64 aligned = range.begin / 4 * 4 + u64{number} * size;
    const u64 begin = greatest<u64>(aligned, range.begin);
    return {begin, static_cast<u32>(least<u64>(aligned + size, range.end) - begin), slot};
  }
};

}  // namespace kleene::device
