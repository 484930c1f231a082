// Small jobs of every kind, for tests that disturb them and then want the undisturbed answer.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <tuple>

#include "kleene/cfl.hpp"
#include "kleene/components.hpp"
#include "kleene/dataflow.hpp"
#include "support/fixture.hpp"
#include "support/random.hpp"

namespace kleene::test {

struct Workload {
  std::string name;
  Graph graph;
  /// Takes `graph`, or a detached copy of it.
  std::function<Answer(Engine&, const Graph&)> run;
  Answer expected{};

  bool is_answered_by(const Answer& answer) const {
    const auto columns = [](const Answer& a) {
      return std::tie(a.offsets, a.nodes, a.integers, a.reals, a.states, a.summaries, a.per_node,
                      a.count);
    };
    return columns(answer) == columns(expected) &&
           std::ranges::equal(answer.paths, expected.paths, {}, &Witness::edges, &Witness::edges);
  }
};

inline Answer components_as_answer(Engine& engine, const Graph& graph) {
  const Components found = components(engine, graph);
  return {.nodes = found.first_nodes, .count = found.count};
}

/// The quickest come first. Together they need few kernels, since each takes a second to compile.
inline std::vector<Workload> workloads(std::uint64_t seed = 0) {
  const TestGraph source = random_graph(
      {.node_count = 80, .weighting = Weighting::small, .label_count = 3, .seed = seed});
  const Graph& graph = source.graph();
  Random random(seed);
  std::vector<Workload> all;
  const auto add = [&](std::string name, const Request& request) {
    all.push_back({std::move(name), graph, [request](Engine& engine, const Graph& over) {
                     return engine.run(over, request);
                   }});
  };
  add("hops", {.analysis = Analysis::hops, .sources = random.nodes(source, 1)});
  add("distances", {.analysis = Analysis::distances,
                    .sources = random.nodes(source, 40),
                    .direction = Direction::reverse,
                    .output = Output::summary});
  add("what-if",
      {.queries = {{"", {0}, random_restrictions(source, Analysis::reach, with_all, random)}},
       .output = Output::per_node});
  all.push_back({"components", graph, components_as_answer});
  add("closure", {.sources = source.all_nodes(), .output = Output::count});
  add("witnesses", {.sources = random.nodes(source, 1),
                    .restrictions = {.pattern = "(a|b)+/c?"},
                    .paths = true});
  add("rules", {.sources = random.nodes(source, 2),
                .rules = Rules("state width: i64 = max\nseed width = 99\n"
                               "rule dst.width <- min(src.width, edge.weight)")});
  const DataflowRequest facts{.facts = {{"", random.nodes(source, 30), random.nodes(source, 2)}},
                              .must = true};
  all.push_back({"dataflow", graph, [facts](Engine& engine, const Graph& over) {
                   return dataflow(engine, over, facts);
                 }});
  all.push_back(
      {"grammar", graph,
       [grammar = Grammar::parse("S -> a S b | c"),
        request = Request{.sources = random.nodes(source, 3)}](Engine& engine, const Graph& over) {
         return cfl(engine, over, grammar, request);
       }});

  Engine undisturbed({.device = "cpu"});
  for (Workload& each : all) each.expected = each.run(undisturbed, graph.detached());
  return all;
}

}  // namespace kleene::test
