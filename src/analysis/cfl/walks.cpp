#include "analysis/cfl/walks.hpp"

#include <fmt/core.h>
#include <tsl/robin_map.h>

#include <cmath>
#include <numeric>

#include "analysis/barriers.hpp"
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

}  // namespace

Walks::Walks(const GrammarData& grammar, const Queries& queries)
    : machine_(machine_of(grammar)), offsets_(u64{queries.graph().node_count()} + 2) {
  const GraphData& graph = *queries.graph().data();
  const Direction direction = queries.request().direction;
  const Terminals terminals = match_terminals(grammar, graph);
  std::vector<bool> used(machine_.indexed.size());
  for (const Machine::State& state : machine_.states) {
    for (const Move& move : state.letters) used[move.symbol] = true;
  }
  Barriers barriers;
  if (queries.size() != 0) barriers.use(queries, 0);

  const Adjacency& edges = graph.edges;
  const auto for_each_arc = [&](auto visit) {
    for (NodeId src = 0; src < graph.node_count && !graph.labels.empty(); ++src) {
      for (EdgeIndex edge = edges.offsets[src]; edge < edges.offsets[src + 1]; ++edge) {
        const LabelId label = edges.codes.empty() ? 0 : edges.codes[edge] / 2;
        const auto walk = [&](NodeId tail, NodeId head, bool backward) {
          for (const Terminals::Match& match : terminals.matches[label]) {
            const auto read = [&](u32 letter) {
              if (used[letter] && barriers.admit(tail, head, arc_code(label, backward))) {
                visit(tail, Arc{letter, 0, head, edge}, match, label);
              }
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
  for_each_arc([&](NodeId tail, auto&&...) { ++offsets_[tail + 2]; });
  std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
  arcs_.resize(offsets_.back());
  Indices indices(graph);
  for_each_arc([&](NodeId tail, Arc arc, const Terminals::Match& match, LabelId label) {
    if (machine_.indexed[arc.letter]) arc.index = indices.of(match, label, arc.edge);
    arcs_[offsets_[tail + 1]++] = arc;
  });
  offsets_.pop_back();
  index_count_ = std::max(indices.count(), 1U);
  for (NodeId node = 0; node < graph.node_count; ++node) {
    std::sort(arcs_.data() + offsets_[node], arcs_.data() + offsets_[node + 1]);
  }
}

}  // namespace kleene::grammar
