// Builds each layout of a graph once, from any thread, and lets it go with its last holder.
#pragma once

#include <memory>
#include <optional>

#include "graph/layout.hpp"

namespace kleene {

struct GraphData;

/// The same arrays for any number of `threads`; with 0, as many as OpenMP offers.
/// A layout keeps its arrays alive by itself, so it may outlive its graph.
///
/// Where the graph has no weights, `key.weights` adds none. With `key.codes`, the reverse and the
/// undirected layout mark each arc that runs against its edge. The forward push side in the user's
/// order is the graph's own arrays, and costs nothing.
std::shared_ptr<const Layout> layout_of(const GraphData& graph, LayoutKey key, unsigned threads);

/// Whether `layout_of` would build nothing, because the arrays of that layout are all still held.
bool is_prepared(const GraphData& graph, LayoutKey key);

/// What a layout will hold, as far as is known without reading the edges: upper bounds.
struct LayoutSize {
  EdgeIndex arc_count = 0;
  /// The pull side is known to share the arrays of the push side.
  bool symmetric = false;
};
LayoutSize layout_size(const GraphData& graph, LayoutKey key);

/// Whether each edge has a twin that runs the other way, of the same weight if `with_weights`.
/// The first call reads every edge; `layout_size` then knows the answer too.
bool is_symmetric(const GraphData& graph, bool with_weights, unsigned threads);

}  // namespace kleene
