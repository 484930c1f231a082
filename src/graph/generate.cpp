// Every random draw is a hash of what it is drawn for, so threads can draw in any order.
#include "kleene/generate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <numeric>

#include "core/array.hpp"
#include "kleene/error.hpp"
#include "portable/types.hpp"

namespace kleene {
namespace {

constexpr u64 edges_per_node = 16;
constexpr std::size_t source_count = 4096;
constexpr unsigned max_scale = 30;
constexpr unsigned max_width = 46340;

/// splitmix64, in one of many independent streams. No two values of a stream collide.
constexpr u64 mix(u64 value, u64 stream) {
  u64 z = value + (stream + 1) * 0x9E3779B97F4A7C15;
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
  return z ^ (z >> 31);
}

/// Loops stand for no edge.
struct Pair {
  NodeId tail;
  NodeId head;
};

struct Draw {
  NodeId node_count;
  Array<Pair> pairs;
};

template <class PairOf>
Draw draw(u64 node_count, u64 pair_count, PairOf pair_of) {
  const auto pairs = Array<Pair>::uninitialised(pair_count);
#pragma omp parallel for
  for (u64 index = 0; index < pair_count; ++index) pairs[index] = pair_of(index);
  return {static_cast<NodeId>(node_count), pairs};
}

/// The first `count` of `nodes`, in the order of their hashes.
std::vector<NodeId> shuffled(std::vector<NodeId> nodes, std::size_t count, u64 stream) {
  const auto hash = [stream](NodeId node) { return mix(node, stream); };
  count = std::min(count, nodes.size());
  std::ranges::nth_element(nodes, nodes.begin() + std::ptrdiff_t(count), {}, hash);
  nodes.resize(count);
  std::ranges::sort(nodes, {}, hash);
  return nodes;
}

Draw kronecker(unsigned scale, u64 streams) {
  const u64 nodes = u64{1} << scale;
  std::vector<NodeId> ids(nodes);
  std::iota(ids.begin(), ids.end(), 0);
  ids = shuffled(std::move(ids), nodes, streams + 1);
  return draw(nodes, edges_per_node * nodes, [&](u64 edge) {
    NodeId tail = 0;
    NodeId head = 0;
    for (unsigned bit = 0; bit < scale; ++bit) {
      // The four quadrants are drawn 57 : 19 : 19 : 5.
      const u64 percent = mix(edge, streams + 10 + bit) % 100;
      const auto passed = [&](u64 bound) { return static_cast<NodeId>(percent >= bound); };
      tail = 2 * tail + passed(76);
      head = 2 * head + passed(57) - passed(76) + passed(95);
    }
    return Pair{ids[tail], ids[head]};
  });
}

Draw uniform(unsigned scale, u64 streams) {
  const u64 nodes = u64{1} << scale;
  return draw(nodes, edges_per_node * nodes, [&](u64 edge) {
    return Pair{static_cast<NodeId>(mix(edge, streams + 1) & (nodes - 1)),
                static_cast<NodeId>(mix(edge, streams + 2) & (nodes - 1))};
  });
}

Draw lattice(NodeId width, u64 streams) {
  const u64 nodes = u64{width} * width;
  return draw(nodes, 2 * nodes, [&](u64 edge) {
    const auto node = static_cast<NodeId>(edge / 2);
    const bool down = edge % 2 != 0;
    const bool inside = down ? node + width < nodes : node % width != width - 1;
    const bool kept = inside && mix(node, streams + (down ? 2 : 1)) % 100 < 70;
    return Pair{node, kept ? node + (down ? width : 1) : node};
  });
}

struct Csr {
  std::vector<EdgeIndex> offsets;
  Array<NodeId> targets;
  Array<u32> weights;
};

/// Both directions of every pair, in no order within a row.
Csr scatter(const Draw& drawn) {
  std::vector<EdgeIndex> offsets(std::size_t{drawn.node_count} + 1);
  const auto each_arc = [&](auto visit) {
#pragma omp parallel for
    for (const Pair& pair : drawn.pairs) {
      if (pair.tail == pair.head) continue;
      visit(std::atomic_ref(offsets[pair.tail]), pair.head);
      visit(std::atomic_ref(offsets[pair.head]), pair.tail);
    }
  };
  each_arc([](std::atomic_ref<EdgeIndex> degree, NodeId) { ++degree; });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  const auto targets = Array<NodeId>::uninitialised(offsets.back());
  each_arc([&](std::atomic_ref<EdgeIndex> end, NodeId head) { targets[--end] = head; });
  return {std::move(offsets), targets, {}};
}

/// Sorts each row, drops its repeats, and weighs both directions of an edge alike.
Csr finish(const Csr& loose, u64 streams) {
  const u64 nodes = loose.offsets.size() - 1;
  std::vector<EdgeIndex> offsets(nodes + 1);
#pragma omp parallel for schedule(dynamic, 256)
  for (u64 node = 0; node < nodes; ++node) {
    NodeId* const first = loose.targets.data() + loose.offsets[node];
    NodeId* const last = loose.targets.data() + loose.offsets[node + 1];
    std::sort(first, last);
    offsets[node + 1] = std::unique(first, last) - first;
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  const auto targets = Array<NodeId>::uninitialised(offsets.back());
  const auto weights = Array<u32>::uninitialised(offsets.back());
#pragma omp parallel for schedule(dynamic, 256)
  for (u64 tail = 0; tail < nodes; ++tail) {
    for (u64 arc = offsets[tail]; arc < offsets[tail + 1]; ++arc) {
      const u64 head = loose.targets[loose.offsets[tail] + arc - offsets[tail]];
      targets[arc] = head;
      weights[arc] = mix(std::min(tail, head) << 32 | std::max(tail, head), streams + 3) % 255 + 1;
    }
  }
  return {std::move(offsets), targets, weights};
}

Draw draw_named(std::string_view name, u64 streams) {
  const std::string_view family = name.substr(0, name.find_first_of("0123456789"));
  unsigned size = 0;
  const char* const end = name.data() + name.size();
  if (std::from_chars(name.data() + family.size(), end, size).ptr == end && size > 0) {
    if (family == "kron" && size <= max_scale) return kronecker(size, streams);
    if (family == "urand" && size <= max_scale) return uniform(size, streams);
    if (family == "road" && size <= max_width) return lattice(size, streams);
  }
  throw InputError(fmt::format(
      "cannot generate '{}': expected kronS or urandS with S from 1 to {}, or roadW with W to {}",
      name, max_scale, max_width));
}

}  // namespace

GeneratedGraph generate(std::string_view name, std::uint64_t seed) {
  const u64 streams = 100 * seed;
  Csr loose = scatter(draw_named(name, streams));
  const auto csr = std::make_shared<Csr>(finish(loose, streams));
  loose = {};

  std::vector<NodeId> busy;
  for (NodeId node = 0; node + 1 < csr->offsets.size(); ++node) {
    if (csr->offsets[node + 1] - csr->offsets[node] >= 2) busy.push_back(node);
  }
  const std::span<const std::uint64_t> offsets = csr->offsets;
  const std::span<const std::uint32_t> weights = csr->weights;
  return {Graph::from_csr({offsets, csr->targets, weights, csr}),
          shuffled(std::move(busy), source_count, streams + 4)};
}

}  // namespace kleene
