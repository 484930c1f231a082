#pragma once

#include <cstdint>
#include <variant>

namespace kleene {

/// A node's place in its graph's order, from 0. Its id, which is text, is `Graph::id(node)`.
using NodeId = std::uint32_t;
using LabelId = std::uint32_t;
using EdgeIndex = std::uint64_t;

/// An exact integer where the weights are integers, otherwise a float64.
using Number = std::variant<std::int64_t, double>;

inline constexpr NodeId max_node_count = 0x7fff'ffff;

enum class Analysis { reach, hops, distances };
enum class Direction { forward, reverse, undirected };
enum class WeightKind { none, integer, real };

}  // namespace kleene
