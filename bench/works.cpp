// The works that run on a graph of the user's choosing.
#include "works.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "core/stopwatch.hpp"
#include "kleene/components.hpp"
#include "kleene/dataflow.hpp"
#include "kleene/error.hpp"
#include "median.hpp"
#include "verify.hpp"
#include "workload.hpp"

namespace kleene::bench {
namespace {

constexpr std::size_t single_queries = 16;

Request from_first(const Subject& subject, std::size_t count, Analysis analysis) {
  return {.analysis = analysis,
          .sources = {subject.sources.begin(), subject.sources.begin() + std::ptrdiff_t(count)},
          .output = Output::summary};
}

Request from_all(const Subject& subject, Analysis analysis) {
  Request request{.analysis = analysis,
                  .sources = std::vector<NodeId>(subject.graph.node_count()),
                  .output = Output::summary};
  std::iota(request.sources.begin(), request.sources.end(), 0);
  return request;
}

Workload batch(const Bench& bench, const Subject& subject, std::string_view name,
               Analysis analysis = Analysis::hops) {
  const std::size_t size = bench.settings.batch_size;
  return {fmt::format("{}-{}", name, size), subject.graph, from_first(subject, size, analysis)};
}

/// A batch of hops in which `restrictions_of` gives each query restrictions of its own.
template <class Restrictor>
Workload what_ifs(const Bench& bench, const Subject& subject, std::string_view name,
                  Restrictor restrictions_of) {
  Workload workload = batch(bench, subject, name);
  workload.plain = workload.request;
  for (const NodeId source : std::exchange(workload.request.sources, {})) {
    workload.request.queries.push_back({{}, {source}, restrictions_of(source)});
  }
  return workload;
}

/// Where a few random steps lead.
NodeId wander(const Graph& graph, NodeId node, int steps, u64 seed) {
  for (int step = 0; step < steps; ++step) {
    const auto next = successors(graph, node);
    if (!next.empty()) node = next[scramble(node, seed + step) % next.size()];
  }
  return node;
}

constexpr std::array<std::string_view, 3> analysis_names{"reach", "hops", "distances"};

template <Analysis analysis>
void single(Bench& bench, Subject& subject) {
  measure(bench, subject,
          {fmt::format("{}-1", analysis_names[static_cast<std::size_t>(analysis)]), subject.graph,
           from_first(subject, single_queries, analysis), true});
}

template <Analysis analysis>
void batched(Bench& bench, Subject& subject) {
  measure(bench, subject,
          batch(bench, subject, analysis_names[static_cast<std::size_t>(analysis)], analysis));
}

Restrictions cutting_an_edge_of(const Graph& graph, NodeId tail) {
  if (successors(graph, tail).empty()) return {};
  return {.cut = std::vector{Cut{tail, wander(graph, tail, 1, 0)}}};
}

void cuts(Bench& bench, Subject& subject) {
  measure(bench, subject, what_ifs(bench, subject, "cuts", [&](NodeId source) {
            return cutting_an_edge_of(subject.graph, source);
          }));
}

/// Unlike an edge of the source, these seldom make a search any deeper.
void far_cuts(Bench& bench, Subject& subject) {
  measure(bench, subject, what_ifs(bench, subject, "far-cuts", [&](NodeId source) {
            return cutting_an_edge_of(subject.graph, wander(subject.graph, source, 3, 1));
          }));
}

/// One question, asked again with each of many cuts.
void one_source_cuts(Bench& bench, Subject& subject) {
  Workload workload = what_ifs(bench, subject, "what-ifs", [&](NodeId node) {
    return cutting_an_edge_of(subject.graph, node);
  });
  for (Query& query : workload.request.queries) query.from = {subject.sources.front()};
  std::ranges::fill(workload.plain->sources, subject.sources.front());
  measure(bench, subject, workload);
}

void avoid(Bench& bench, Subject& subject) {
  measure(bench, subject, what_ifs(bench, subject, "avoid", [&](NodeId source) {
            return Restrictions{.avoid = {{wander(subject.graph, source, 2, 0)}}};
          }));
}

void labels(Bench& bench, Subject& subject) {
  Workload workload = what_ifs(bench, subject, "labels", [](NodeId source) {
    std::vector<LabelId> followed{0, 1, 2, 3, 4, 5, 6, 7};
    std::erase(followed, source % 8);
    return Restrictions{.labels = followed};
  });
  workload.graph = subject.labelled();
  measure(bench, subject, workload);
}

void targets(Bench& bench, Subject& subject) {
  measure(bench, subject, what_ifs(bench, subject, "targets", [&](NodeId source) {
            return Restrictions{
                .to = {{wander(subject.graph, source, 2, 0), wander(subject.graph, source, 2, 2)}}};
          }));
}

void limit(Bench& bench, Subject& subject) {
  Workload workload = batch(bench, subject, "limit");
  workload.plain = workload.request;
  workload.request.restrictions.limit = std::int64_t{2};
  measure(bench, subject, workload);
}

void pattern(Bench& bench, Subject& subject) {
  Workload workload = batch(bench, subject, "pattern");
  const Graph& graph = workload.graph = subject.labelled();
  workload.plain = workload.request;
  workload.request.restrictions.pattern = "./(!a)*";
  workload.expected = [&](const Query& query) {
    const auto next = successors(graph, query.from[0]);
    const Query rest{{}, {next.begin(), next.end()}, {.labels = {{1, 2, 3, 4, 5, 6, 7}}}};
    Summary summary = solve_serially(graph, rest, Analysis::hops);
    std::get<std::int64_t>(summary.sum) += static_cast<std::int64_t>(summary.reached);
    std::get<std::int64_t>(summary.max) += summary.reached > 0 ? 1 : 0;
    return summary;
  };
  measure(bench, subject, workload);
}

void against_no_paths(Bench& bench, Subject& subject, Workload workload) {
  workload.request.output = Output::rows;
  workload.plain = workload.request;
  workload.request.paths = true;
  measure(bench, subject, workload);
}

/// Each query finds its way to the same far node.
void all_paths(Bench& bench, Subject& subject) {
  Workload workload = batch(bench, subject, "paths");
  workload.request.restrictions.to = {subject.sources.back()};
  against_no_paths(bench, subject, workload);
}

void few_paths(Bench& bench, Subject& subject) {
  const NodeId far = subject.sources.back();
  std::size_t place = 0;
  Workload workload = what_ifs(bench, subject, "few-paths", [&](NodeId) {
    return Restrictions{.to = {{far}}, .avoid = std::vector(place++ % 128 == 0 ? 0 : 1, far)};
  });
  against_no_paths(bench, subject, workload);
}

void gen_kill(Bench& bench, Subject& subject) {
  Workload workload = batch(bench, subject, "dataflow", Analysis::reach);
  workload.plain = workload.request;
  DataflowRequest facts{.output = Output::summary};
  for (const NodeId source : std::exchange(workload.request.sources, {})) {
    Fact& fact = facts.facts.emplace_back(Fact{.gen = {source}});
    for (int kill = 0; kill < 16; ++kill)
      fact.kill.push_back(wander(subject.graph, source, 8, 8 * kill));
    workload.request.queries.push_back({{}, fact.gen, {.avoid = fact.kill}});
  }
  workload.run = [&](const Request& request, Control* control) {
    facts.overrides = request.overrides;
    return dataflow(bench.engine, subject.graph, facts, control);
  };
  measure(bench, subject, workload);
}

void closure(Bench& bench, Subject& subject) {
  Workload workload{"closure", subject.graph, from_all(subject, Analysis::reach)};
  workload.request.restrictions.pattern = ".+";
  workload.expected = [&](const Query& query) {
    const auto next = successors(subject.graph, query.from[0]);
    return solve_serially(subject.graph, {.from = {next.begin(), next.end()}}, Analysis::reach);
  };
  measure(bench, subject, workload);
}

void all_hops(Bench& bench, Subject& subject) {
  measure(bench, subject, {"hops-all", subject.graph, from_all(subject, Analysis::hops)});
}

void weak_components(Bench& bench, Subject& subject) {
  Figure figure{subject.name, "components"};
  figure.load_ms = subject.load_ms;
  const Components whole = components(bench.engine, subject.graph);
  figure.add_preparation(whole.report);
  const std::vector<NodeId> expected = weak_components_serially(subject.graph);
  NodeId count = 0;
  for (NodeId node = 0; node < expected.size(); ++node) count += expected[node] == node ? 1 : 0;

  bool right = whole.first_nodes == expected;
  std::vector<double> samples;
  while (samples.size() < single_queries) {
    const Stopwatch timer;
    const Components counted = components(bench.engine, subject.graph, {.count_only = true});
    samples.push_back(timer.ms());
    figure.report = counted.report;
    right = right && counted.count == count;
  }
  if (!right) throw Error("WRONG ANSWER: the components differ from the serial solver's");
  figure.ms = median(samples);
  figure.checksum = count;
  publish(figure, bench.settings);
}

/// Checks the components of a few nodes: each is what its node reaches and is reached from.
void strong_components(Bench& bench, Subject& subject) {
  Figure figure{subject.name, "strong"};
  std::vector<double> samples;
  Components found;
  while (std::ssize(samples) < bench.settings.repeats) {
    const Stopwatch timer;
    found = components(bench.engine, subject.graph, {Connectivity::strong});
    samples.push_back(timer.ms());
  }
  for (const NodeId source : std::span(subject.sources).first(single_queries)) {
    const auto reached = [&](Direction direction) {
      return bench.engine.run(subject.graph, {.sources = {source}, .direction = direction}).nodes;
    };
    std::vector<NodeId> both;
    std::ranges::set_intersection(reached(Direction::forward), reached(Direction::reverse),
                                  std::back_inserter(both));
    const auto is_first = [&](NodeId node) { return found.first_nodes[node] == both.front(); };
    if (!std::ranges::all_of(both, is_first) ||
        std::ranges::count(found.first_nodes, both.front()) != std::ssize(both)) {
      throw Error("WRONG ANSWER: a strong component differs from what two searches give");
    }
  }
  figure.ms = median(samples);
  figure.checksum = found.count;
  figure.report = found.report;
  publish(figure, bench.settings);
}

/// Times rules against the built-in that gives the same answer. `{}` is the type of the weights.
void against_built_in(Bench& bench, Subject& subject, Workload workload, std::string_view text) {
  const bool real = subject.graph.weight_kind() == WeightKind::real;
  workload.plain = workload.request;
  workload.request.rules = Rules(fmt::format(fmt::runtime(text), real ? "f64" : "i64"));
  workload.expected = [&](const Query& query) {
    const Summary summary = solve_serially(subject.graph, query, workload.plain->analysis);
    return workload.request.rules->is_scalar() ? summary : Summary{summary.reached};
  };
  measure(bench, subject, workload);
}

Workload one_by_one(const Subject& subject, std::string_view name, Analysis analysis) {
  return {fmt::format("{}-1", name), subject.graph, from_first(subject, single_queries, analysis),
          true};
}

/// Once with a query at a time, and once as a batch.
void time_rules(Bench& bench, Subject& subject, std::string_view name, Analysis analysis,
                std::string_view text) {
  against_built_in(bench, subject, one_by_one(subject, name, analysis), text);
  against_built_in(bench, subject, batch(bench, subject, name, analysis), text);
}

void restating_rules(Bench& bench, Subject& subject) {
  time_rules(bench, subject, "rules-reach", Analysis::reach,
             "state r: bool = or  seed r = true  rule dst.r <- src.r");
  time_rules(bench, subject, "rules-distances", Analysis::distances,
             "state d: {} = min  seed d = 0  rule dst.d <- src.d + edge.weight");
}

void keyed_rules(Bench& bench, Subject& subject) {
  time_rules(bench, subject, "keyed", Analysis::distances,
             "state d: {} = min  seed d = 0  rule dst.d <- max(src.d + edge.weight, 0)");
}

void cell_rules(Bench& bench, Subject& subject) {
  against_built_in(bench, subject, one_by_one(subject, "cells", Analysis::distances),
                   "state d: {} = min  seed d = 0  rule dst.d <- src.d + edge.weight "
                   "state m: bits = or  seed m = 1  rule dst.m <- src.m");
}

constexpr auto all_works = std::to_array<Work>({
    {"hops-1", "one query: the median over 16 sources", single<Analysis::hops>},
    {"distances-1", "the same with weights", single<Analysis::distances>},
    {"reach-batch", "1024 queries, with each one's totals", batched<Analysis::reach>},
    {"hops-batch", "the same with hops", batched<Analysis::hops>},
    {"distances-batch", "the same with weights", batched<Analysis::distances>},
    {"cuts", "each query of hops cuts an edge of its source; against the plain batch", cuts},
    {"far-cuts", "each cuts an edge three steps away", far_cuts},
    {"what-ifs", "the same cuts, with one source for all", one_source_cuts},
    {"avoid", "each avoids a different node", avoid},
    {"labels", "each follows seven labels of eight", labels},
    {"targets", "each has two targets, two steps away", targets},
    {"limit", "at most two hops", limit},
    {"paths", "each asks for its path to one far node; against no paths", all_paths},
    {"few-paths", "the same where only one query in 128 reports the node", few_paths},
    {"pattern", "a batch of hops along ./(!a)*", pattern},
    {"dataflow", "a batch of facts with one gen and 16 kills each", gen_kill},
    {"rules", "rules that restate reach and distances; against the built-ins", restating_rules},
    {"rules-keyed", "distances in a form that needs a generated key", keyed_rules},
    {"rules-cells", "distances and a mask, as a cell of two states", cell_rules},
    {"components", "weak components, with the count read back", weak_components},
    {"strong", "strong components, with each node's", strong_components},
    {"closure", "the size of each node's transitive closure", closure},
    {"hops-all", "hops from every node", all_hops},
    {"small-query", "one query on 1024 nodes", nullptr, time_small_query},
    {"cache-hit", "the same, answered by the result cache", nullptr, time_cache_hit},
    {"pipeline-hit", "a pure pipeline's cached call, 1 KiB each way (GPU)", nullptr,
     time_pipeline_hit},
    {"compile", "one kernel with a cold and a warm cache, and two of rules (GPU)", nullptr,
     time_compiles},
});

}  // namespace

std::span<const Work> works() { return all_works; }

}  // namespace kleene::bench
