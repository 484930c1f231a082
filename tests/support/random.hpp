// Seeded graphs and queries. A seed gives the same ones on every machine.
#pragma once

#include <array>
#include <cstdint>
#include <random>

#include "kleene/query.hpp"
#include "support/test_graph.hpp"

namespace kleene::test {

class Random {
 public:
  explicit Random(std::uint64_t seed) : bits_(seed) {}
  /// From 0 to `bound - 1`.
  std::uint64_t below(std::uint64_t bound) { return bits_() % bound; }
  NodeId node(const TestGraph& graph) { return static_cast<NodeId>(below(graph.node_count)); }
  /// Repeats are possible.
  std::vector<NodeId> nodes(const TestGraph& graph, std::size_t count);

 private:
  std::mt19937_64 bits_;
};

/// All but `acyclic` and `edgeless` have loops and parallel edges.
enum class Family {
  uniform,
  skewed,     ///< a few nodes have most of the edges, and many have none
  deep,       ///< a narrow band, with a diameter near the node count
  symmetric,  ///< each edge is stored both ways
  hubs,       ///< one node leads to nearly all others, which lead to a second
  acyclic,
  edgeless,
};
inline constexpr std::array families{Family::uniform,   Family::skewed, Family::deep,
                                     Family::symmetric, Family::hubs,   Family::acyclic,
                                     Family::edgeless};

/// No cycle is negative, unless negative edges are followed both ways.
enum class Weighting {
  none,
  small,   ///< 0 to 9: many zeros and ties
  medium,  ///< under 2^16 each, but not in sum
  large,   ///< under 2^32 each, but not in sum
  huge,    ///< up to 2^40
  negative,
  real,  ///< over many orders of magnitude, with zeros and infinities
  negative_real,
};
inline constexpr std::array weightings{
    Weighting::none, Weighting::small,    Weighting::medium, Weighting::large,
    Weighting::huge, Weighting::negative, Weighting::real,   Weighting::negative_real};

struct GraphRecipe {
  Family family = Family::uniform;
  NodeId node_count = 200;
  Weighting weighting = Weighting::none;
  /// The labels are "a", "b" and so on.
  LabelId label_count = 0;
  std::uint64_t seed = 0;
};

TestGraph random_graph(const GraphRecipe& recipe);

/// One bit for each kind of restriction.
enum RestrictionBits : unsigned {
  with_targets = 1,
  with_labels = 2,
  with_avoid = 4,
  with_cut = 8,
  with_limit = 16,
  with_all = 31,
};

/// Restrictions of the given kinds, drawn so that they change answers without emptying most of
/// them.
Restrictions random_restrictions(const TestGraph& graph, Analysis analysis, unsigned kinds,
                                 Random& random);

}  // namespace kleene::test
