#include "analysis/cfl/arcs.hpp"

#include <fmt/core.h>
#include <tsl/robin_map.h>

#include <cmath>
#include <mutex>
#include <numeric>

#include "analysis/cfl/terminals.hpp"
#include "core/quoted.hpp"
#include "kleene/error.hpp"
#include "portable/filter.hpp"

namespace kleene::grammar {
namespace {

/// Numbers the indices that occur. They are compared as text, wherever they are written.
class Indices {
 public:
  explicit Indices(const GraphData& graph)
      : graph_(graph), column_(graph.find_attribute("index")) {}

  u32 count() const { return static_cast<u32>(numbers_.size()); }

  u32 of(const Terminals::Match& match, LabelId label, EdgeIndex edge) {
    const std::string text = match.index.empty() ? cell(edge) : match.index;
    if (text.empty()) {
      throw InputError(fmt::format("the edge in data row {} (from 0) has the label {} but no index",
                                   graph_.input_row(edge), in_quotes(graph_.labels[label])));
    }
    return numbers_.try_emplace(text, count()).first->second;
  }

 private:
  std::string cell(EdgeIndex edge) const {
    if (column_ == nullptr) return {};
    if (const auto* integers = std::get_if<Array<const i64>>(&column_->values)) {
      return (*integers)[edge] == missing_integer ? "" : std::to_string((*integers)[edge]);
    }
    if (const auto* reals = std::get_if<Array<const double>>(&column_->values)) {
      return std::isnan((*reals)[edge]) ? "" : fmt::format("{}", (*reals)[edge]);
    }
    const auto& texts = std::get<TextValues>(column_->values);
    return texts.names[texts.codes[edge]];
  }

  const GraphData& graph_;
  const Attribute* column_;
  tsl::robin_map<std::string, u32> numbers_;
};

Arcs read_arcs(const GraphData& graph, const GrammarData& grammar, Direction direction) {
  Arcs arcs{.machine = machine_of(grammar)};
  const Terminals terminals = match_terminals(grammar, graph);
  std::vector<bool> used(arcs.machine.indexed.size());
  for (const Machine::State& state : arcs.machine.states) {
    for (const Move& move : state.letters) used[move.symbol] = true;
  }

  const Adjacency& edges = graph.edges;
  const auto for_each_arc = [&](auto visit) {
    for (NodeId src = 0; src < graph.node_count && !graph.labels.empty(); ++src) {
      for (EdgeIndex edge = edges.offsets[src]; edge < edges.offsets[src + 1]; ++edge) {
        const LabelId label = edges.codes.empty() ? 0 : edges.codes[edge] / 2;
        const auto walk = [&](NodeId tail, NodeId head, bool backward) {
          for (const Terminals::Match& match : terminals.matches[label]) {
            const auto read = [&](u32 letter) {
              if (!used[letter]) return;
              visit(tail, Arc{letter, 0, head, arc_code(label, backward), edge}, match);
            };
            const u32 letter = match.letter ^ (backward ? 1 : 0);
            if (direction != Direction::reverse) read(letter);
            if (direction != Direction::forward) read(letter ^ 1);
          }
        };
        walk(src, edges.neighbours[edge], false);
        walk(edges.neighbours[edge], src, true);
      }
    }
  };

  // A node is counted two places on, so that filling its arcs leaves their end one place on.
  std::vector<u64>& offsets = arcs.offsets;
  offsets.resize(u64{graph.node_count} + 2);
  for_each_arc([&](NodeId tail, auto&&...) { ++offsets[tail + 2]; });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  arcs.items = Array<Arc>::uninitialised(offsets.back());
  Indices indices(graph);
  for_each_arc([&](NodeId tail, Arc arc, const Terminals::Match& match) {
    if (arcs.machine.indexed[arc.letter]) arc.index = indices.of(match, arc.code / 2, arc.edge);
    arcs.items[offsets[tail + 1]++] = arc;
  });
  offsets.pop_back();
  arcs.index_count = std::max(indices.count(), 1U);
  for (NodeId node = 0; node < graph.node_count; ++node) {
    std::sort(arcs.items.data() + offsets[node], arcs.items.data() + offsets[node + 1]);
  }
  return arcs;
}

struct LatestArcs {
  std::mutex mutex;
  GrammarData grammar;
  Direction direction = Direction::forward;
  std::shared_ptr<const Arcs> arcs;
};

}  // namespace

std::shared_ptr<const Arcs> arcs_of(const GraphData& graph, const GrammarData& grammar,
                                    Direction direction) {
  auto& latest = graph.derived.get<LatestArcs>();
  const std::scoped_lock lock(latest.mutex);
  if (!latest.arcs || latest.direction != direction || latest.grammar != grammar) {
    latest.arcs.reset();
    latest.grammar = grammar;
    latest.direction = direction;
    latest.arcs = std::make_shared<const Arcs>(read_arcs(graph, grammar, direction));
  }
  return latest.arcs;
}

}  // namespace kleene::grammar
