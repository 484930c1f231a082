// Random programs, graphs, params and restrictions, against the naive evaluator.
// `KLEENE_TEST_SEED` picks other ones.
#include <algorithm>
#include <cstdlib>

#include "kleene/error.hpp"
#include "rules/random_model.hpp"
#include "support/fixture.hpp"

namespace kleene::test {
namespace {

using Integers = std::vector<std::int64_t>;
constexpr std::int64_t empty_cell = std::numeric_limits<std::int64_t>::min();

template <class T>
bool holds(const std::optional<std::vector<T>>& list, T item) {
  return list && std::ranges::count(*list, item) != 0;
}

class Trial {
 public:
  explicit Trial(std::uint64_t seed, NodeId least_nodes = 3)
      : random_(seed),
        model_(RandomModel(random_).make()),
        graph_(random_graph({families.at(random_.below(6)),
                             static_cast<NodeId>(least_nodes + random_.below(18)), Weighting::small,
                             2, seed})) {
    const auto integer = [&](std::int64_t low, std::uint64_t count) {
      return low + static_cast<std::int64_t>(random_.below(count));
    };
    for (NodeId node = 0; node < graph_.node_count; ++node) n_.push_back(integer(-2, 9));
    while (k_.size() < graph_.edges.size()) {
      k_.push_back(integer(-3, 9));
      gap_.push_back(random_.below(16) == 0 ? empty_cell : integer(0, 300));
      p_.push_back(static_cast<double>(integer(0, 11)) / 10);
    }
    request.rules = Rules(model_.text()).with_nodes({{"n", n_}});
    request.params = {{"shared", integer(0, 4)}};
    request.direction = directions.at(random_.below(3));
    request.overrides.shape = shapes.at(random_.below(3));
    if (random_.below(2) == 0)
      request.overrides.topology = static_cast<Topology>(random_.below(topology_count));
    const unsigned kinds = random_.below(2) == 0 ? 0 : random_.below(with_limit);
    for (int count = 0; count < 3; ++count) {
      Query& query =
          request.queries.emplace_back(Query{.from = random_.nodes(graph_, 1 + random_.below(2))});
      query.restrictions = random_restrictions(graph_, Analysis::reach, kinds, random_);
      if (seed % 3 == 0) query.params = {{"own", integer(0, 4)}};
      if (seed % 5 == 0 && request.rules->is_scalar()) query.restrictions.limit = integer(-8, 20);
    }
  }

  Graph graph() const {
    std::vector<NodeId> tails;
    std::vector<NodeId> heads;
    std::vector<LabelId> labels;
    Integers weights;
    for (const Edge& edge : graph_.edges) {
      tails.push_back(edge.src);
      heads.push_back(edge.dst);
      labels.push_back(edge.label);
      weights.push_back(std::get<std::int64_t>(edge.weight));
    }
    const std::array columns{Column{"k", k_}, Column{"gap", gap_}, Column{"p", p_}};
    return Graph::from_edges({graph_.node_count,
                              tails,
                              heads,
                              std::span<const std::int64_t>(weights),
                              labels,
                              graph_.labels,
                              {},
                              columns});
  }

  std::string text() const { return model_.text(); }

  /// Nothing if it takes too many sweeps.
  std::optional<Answer> expected() {
    Answer answer{.offsets = {0}, .states = std::vector<StateColumn>(model_.states.size())};
    for (const Query& query : request.queries) {
      Scope scope = literals();
      scope["shared"] = {request.params.at("shared")};
      scope["own"] = {query.params.empty() ? Number{1} : query.params.at("own")};
      NaiveSolver solver(model_);
      for (const NodeId node : query.from) {
        scope["node.n"] = {n_[node]};
        for (const ModelRule& seed : model_.seeds) solver.apply(seed, scope, node);
      }
      faulted |= solver.faulted;
      for (int sweeps = 0; sweep(solver, scope, query.restrictions); ++sweeps) {
        if (sweeps == 60) return std::nullopt;
      }
      faulted |= solver.faulted;
      for (const auto& [node, values] : solver.nodes)
        report(node, values, query.restrictions, answer);
      answer.offsets.push_back(answer.nodes.size());
    }
    return answer;
  }

  Request request;
  /// Some rule has a fault at the fixed point.
  bool faulted = false;

 private:
  bool sweep(NaiveSolver& solver, Scope& scope, const Restrictions& restrictions) const {
    solver.faulted = false;
    bool changed = false;
    for (std::size_t row = 0; row < graph_.edges.size(); ++row) {
      const Edge& edge = graph_.edges[row];
      const auto names_it = [&](const Cut& cut) {
        return cut.src == edge.src && cut.dst == edge.dst &&
               cut.label.value_or(edge.label) == edge.label;
      };
      if (restrictions.cut && std::ranges::any_of(*restrictions.cut, names_it)) continue;
      if (restrictions.labels && !holds(restrictions.labels, edge.label)) continue;
      scope["edge.weight"] = {edge.weight};
      scope["edge.k"] = {k_[row]};
      scope["edge.p"] = {p_[row]};
      scope["edge.gap"] = gap_[row] == empty_cell ? fault : Value{gap_[row]};
      scope["has(edge.gap)"] = truth(gap_[row] != empty_cell);
      scope["(edge.label == 'a')"] = truth(edge.label == 0);
      const auto walk = [&](NodeId src, NodeId dst) {
        changed |= !holds(restrictions.avoid, dst) && follow(solver, scope, src, dst);
      };
      if (request.direction != Direction::reverse) walk(edge.src, edge.dst);
      if (request.direction != Direction::forward) walk(edge.dst, edge.src);
    }
    return changed;
  }

  bool follow(NaiveSolver& solver, Scope& scope, NodeId src, NodeId dst) const {
    if (!solver.nodes.contains(src)) return false;
    scope["src.n"] = {n_[src]};
    scope["dst.n"] = {n_[dst]};
    for (std::size_t state = 0; state < model_.states.size(); ++state)
      scope["src." + model_.states[state].name] = solver.nodes[src][state];
    bool changed = false;
    for (const ModelRule& rule : model_.rules) changed |= solver.apply(rule, scope, dst);
    return changed;
  }

  void report(NodeId node, const std::vector<Value>& values, const Restrictions& restrictions,
              Answer& answer) const {
    const auto as_real = [](Number number) {
      return std::visit([](auto value) { return static_cast<double>(value); }, number);
    };
    if (restrictions.to && !holds(restrictions.to, node)) return;
    const double sign = model_.states[0].join == Join::min ? 1 : -1;
    if (restrictions.limit &&
        sign * as_real(values[0].number) > sign * as_real(*restrictions.limit))
      return;
    answer.nodes.push_back(node);
    for (std::size_t state = 0; state < values.size(); ++state) {
      StateColumn& column = answer.states[state];
      column.marks.push_back(values[state].mark);
      if (model_.states[state].type == ValueType::real) {
        column.reals.push_back(as_real(values[state].number));
      } else {
        column.integers.push_back(values[state].integer());
      }
    }
  }

  Random random_;
  Model model_;
  TestGraph graph_;
  Integers n_;
  Integers k_;
  Integers gap_;
  std::vector<double> p_;
};

/// Returns whether there was an answer to compare.
bool run_trial(Engine& engine, std::uint64_t seed) {
  Trial trial(seed);
  SCOPED_TRACE(fmt::format("seed {}, {}\n{}", seed, describe(trial.request), trial.text()));
  const std::optional<Answer> expected = trial.expected();
  if (!expected) return false;
  try {
    const Answer answer = engine.run(trial.graph(), trial.request);
    const std::string plan = answer.report.explain();
    EXPECT_TRUE(!trial.faulted || plan.find("in priority order") != std::string::npos) << plan;
    EXPECT_EQ(answer.offsets, expected->offsets) << plan;
    EXPECT_EQ(answer.nodes, expected->nodes);
    EXPECT_TRUE(answer.states == expected->states) << plan;
    return true;
  } catch (const InputError& error) {
    EXPECT_TRUE(trial.faulted) << error.what();
    EXPECT_NE(std::string(error.what()).find(" in query "), std::string::npos) << error.what();
    return false;
  }
}

KLEENE_DEVICE_SUITE(RandomRules);

std::uint64_t first_seed() {
  const char* chosen = std::getenv("KLEENE_TEST_SEED");  // NOLINT(concurrency-mt-unsafe)
  return chosen != nullptr ? std::stoull(chosen) * 1000 : 0;
}

TEST_P(RandomRules, AgreeWithANaiveEvaluator) {
  // On a GPU most programs need a kernel of their own.
  const std::uint64_t count = GetParam() == "cpu" ? 300 : 12;
  std::uint64_t answered = 0;
  for (std::uint64_t seed = first_seed(); seed < first_seed() + count && !HasFailure(); ++seed)
    answered += run_trial(engine(), seed) ? 1 : 0;
  EXPECT_GE(answered, count / 3);
}

/// The naive evaluator is too slow for graphs on which threads race, and queues overflow.
TEST_P(RandomRules, AgreeWithOneThreadOnLargerGraphs) {
  Engine serial({.device = "cpu", .threads = 1});
  const std::uint64_t count = GetParam() == "cpu" ? 60 : 6;
  for (std::uint64_t seed = first_seed(); seed < first_seed() + count; ++seed) {
    Trial trial(seed, 5000);
    SCOPED_TRACE(fmt::format("seed {}, {}\n{}", seed, describe(trial.request), trial.text()));
    const Graph graph = trial.graph();
    Request plain = trial.request;
    plain.overrides = {.topology = Topology::sparse};
    plain.max_rounds = 500;
    try {
      const Answer expected = serial.run(graph, plain);
      Answer answer;
      ASSERT_NO_THROW(answer = engine().run(graph, trial.request));
      ASSERT_TRUE(answer.nodes == expected.nodes && answer.states == expected.states)
          << answer.report.explain();
    } catch (const InputError&) {
      ASSERT_THROW(engine().run(graph, trial.request), InputError);
    } catch (const ConvergenceError&) {
      continue;
    }
  }
}

}  // namespace
}  // namespace kleene::test
