#include "language/rules/derive.hpp"

#include <algorithm>
#include <numeric>

#include "core/parallel.hpp"
#include "graph/weights.hpp"
#include "language/rules/lower.hpp"
#include "language/rules/scan.hpp"

namespace kleene::rules {
namespace {

bool is_the_weight(const Binding& binding, CodeBuilder& code, Ref word) {
  const auto& used = binding.columns.used();
  for (std::size_t column = 0; column < used.size(); ++column) {
    if (used[column].is_weight && code.input(column_input(column)) == word) return true;
  }
  return false;
}

Array<const EdgeIndex> kept_offsets(const Binding& binding, const Code& keep) {
  const GraphData& graph = binding.graph();
  const auto offsets = Array<EdgeIndex>::uninitialised(u64{graph.node_count} + 1);
  std::ranges::fill(offsets, 0);
  parallel_for(graph.node_count, nodes_per_scan, binding.threads, [&](u64 begin, u64 end) {
    Scanner scanner(binding, keep);
    for_each_block(graph, begin, end, binding.setting.walk,
                   [&](const Places& places, bool backward) {
                     scanner.run(places);
                     const NodeId* rows = backward ? places.heads : places.tails;
                     for (u32 at = 0; at < places.count; ++at)
                       offsets[rows[at] + 1] += scanner.output(0)[at];
                   });
  });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  return offsets;
}

/// Fills the arrays of the derived graph. The code's outputs are `keep`, then the words.
template <class Weight>
class Filler {
 public:
  Filler(const Binding& binding, const Code& code, bool drops, bool in_table, Adjacency& arcs)
      : binding_(binding),
        stored_(binding.graph().edges),
        code_(code),
        arcs_(arcs),
        words_(code.outputs.size() - 1),
        row_words_(words_ * (binding.setting.walk == Walk::both ? 2 : 1)) {
    const u64 count = arcs.offsets.back();
    if (drops) arcs.neighbours = neighbours_ = Array<NodeId>::uninitialised(count);
    if (drops && !stored_.codes.empty()) arcs.codes = codes_ = Array<u32>::uninitialised(count);
    if (words_ != 0)
      arcs.weights = Array<const Weight>(weights_ = Array<Weight>::uninitialised(count));
    if (in_table) table_ = Array<i64>::uninitialised(count * row_words_);
  }

  Array<const i64> fill() const {
    parallel_for(binding_.graph().node_count, nodes_per_scan, binding_.threads,
                 [&](u64 begin, u64 end) {
                   Scanner scanner(binding_, code_);
                   u64 first = 0;
                   u64 next = arcs_.offsets[begin];
                   for_each_block(binding_.graph(), begin, end, binding_.setting.walk,
                                  [&](const Places& places, bool backward) {
                                    const bool again = backward && row_words_ != words_;
                                    if (!again) first = next;
                                    scanner.run(places);
                                    next = store(scanner, places, first, again ? words_ : 0);
                                  });
                 });
    return table_;
  }

 private:
  u64 store(const Scanner& scanner, const Places& places, u64 arc, u64 first_word) const {
    for (u32 at = 0; at < places.count; ++at) {
      if (scanner.output(0)[at] == 0) continue;
      if (!neighbours_.empty()) neighbours_[arc] = stored_.neighbours[places.first_edge + at];
      if (!codes_.empty()) codes_[arc] = stored_.codes[places.first_edge + at];
      for (u64 word = 0; !table_.empty() && word < words_; ++word) {
        table_[arc * row_words_ + first_word + word] = scanner.output(1 + word)[at];
      }
      if (words_ != 0)
        weights_[arc] = weight_of(table_.empty() ? scanner.output(1)[at] : static_cast<i64>(arc));
      ++arc;
    }
    return arc;
  }

  static Weight weight_of(i64 word) {
    if constexpr (std::is_same_v<Weight, double>) return real(word);
    return static_cast<Weight>(word);
  }

  const Binding& binding_;
  const Adjacency& stored_;
  const Code& code_;
  const Adjacency& arcs_;
  u64 words_;
  u64 row_words_;
  Array<NodeId> neighbours_;
  Array<u32> codes_;
  Array<Weight> weights_;
  Array<i64> table_;
};

/// `keep` has no output if all edges are kept.
DerivedGraph build(const Binding& binding, const Code& keep, const Code& all, const Weights& type,
                   bool in_table) {
  const GraphData& stored = binding.graph();
  const bool drops = !keep.outputs.empty();
  auto graph = std::make_shared<GraphData>();
  graph->node_count = stored.node_count;
  graph->ids = stored.ids;
  graph->labels = stored.labels;
  graph->edges = {stored.edges.offsets, stored.edges.neighbours, {}, stored.edges.codes};
  if (drops) graph->edges.offsets = kept_offsets(binding, keep);

  DerivedGraph derived{graph};
  std::visit(
      [&]<class Type>(const Type&) {
        using Weight = typename std::conditional_t<std::is_same_v<Type, std::monostate>,
                                                   Array<const u8>, Type>::value_type;
        derived.table = Filler<Weight>(binding, all, drops, in_table, graph->edges).fill();
      },
      type);

  const WeightScan scan = scan_weights(graph->edges.weights, binding.threads);
  graph->weight_range = scan.range;
  if (!scan.sound) graph->weight_fault = "the weights are too large for distances";
  return derived;
}

}  // namespace

DerivedGraph derive_graph(const Binding& binding, CodeBuilder& code, const Derivation& derivation) {
  const GraphData& stored = binding.graph();
  const auto& [keep, words, word_type] = derivation;
  const bool drops = keep != CodeBuilder::yes;
  const bool in_table = words.size() > (binding.setting.walk == Walk::both ? 0 : 1);
  if (!drops && !in_table && (words.empty() || is_the_weight(binding, code, words[0]))) return {};

  std::vector<Ref> outputs{keep};
  outputs.insert(outputs.end(), words.begin(), words.end());
  const Weights type =
      in_table ? narrowest_weights(0, static_cast<i64>(stored.edge_count())) : word_type;
  return binding.memo.recall(code.finish(outputs), type.index(), [&](const Code& all) {
    return build(binding, code.finish(std::span(outputs).first(drops ? 1 : 0)), all, type,
                 in_table);
  });
}

}  // namespace kleene::rules
