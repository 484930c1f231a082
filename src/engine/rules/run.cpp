#include "engine/rules/run.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/quoted.hpp"
#include "engine/negative_cycles.hpp"
#include "engine/rules/state_sink.hpp"
#include "language/rules/params.hpp"

namespace kleene {
namespace {

void refuse_what_rules_lack(const Queries& queries, const Rules& rules) {
  if (queries.request().paths)
    throw InputError("rules have no paths: a value may come of many walks at once");
  if (!rules.is_scalar() && std::ranges::any_of(queries.traversals(), &Traversal::limits)) {
    throw InputError(
        "a limit needs rules with one state, joined by min or max: write a guard with a param "
        "instead");
  }
}

std::vector<rules::Setting::Spread> spreads_of(const Queries& queries,
                                               const rules::Program& program) {
  std::vector<rules::Setting::Spread> spreads;
  const auto take = [&](const Params& own) {
    const std::vector<i64> words = rules::param_words(program, queries.request().params, own);
    for (std::size_t param = 0; param < words.size(); ++param) {
      if (param == spreads.size()) spreads.push_back({words[param], words[param]});
      const auto value = [&](i64 word) {
        return rules::exact_value(word, program.params[param].type);
      };
      spreads[param] = {std::ranges::min(spreads[param].low, words[param], {}, value),
                        std::ranges::max(spreads[param].high, words[param], {}, value)};
    }
  };
  const Request& request = queries.request();
  if (!request.sources.empty() || request.queries.empty()) take({});
  for (std::size_t query = request.sources.size(); query < queries.size(); ++query) {
    queries.naming(query, [&] { take(queries.explicit_query(query)->params); });
  }
  return spreads;
}

std::shared_ptr<const rules::Compiled> compile_for(const Queries& queries, unsigned threads) {
  const Rules& rules =
      queries.request().rules.value();  // NOLINT(bugprone-unchecked-optional-access)
  refuse_what_rules_lack(queries, rules);
  const auto all_walk = [&](Direction direction) {
    return std::ranges::all_of(queries.traversals(),
                               [&](const Traversal& one) { return one.direction == direction; });
  };
  rules::Setting setting{spreads_of(queries, rules.data()->parsed->program)};
  if (!all_walk(Direction::forward))
    setting.walk = all_walk(Direction::reverse) ? rules::Walk::backward : rules::Walk::both;
  return rules::compile(rules, *queries.graph().data(), std::move(setting), threads);
}

Graph graph_or(const std::shared_ptr<const GraphData>& derived, const Graph& own) {
  return derived ? Graph(derived) : own;
}

/// A derived graph may lack edges that the request cuts, and then they need no cutting.
void drop_idle_cuts(const Graph& graph, Request& request) {
  const CutEdges edges(*graph.data(), request);
  const auto drop = [&](Restrictions& restrictions) {
    if (restrictions.cut)
      std::erase_if(*restrictions.cut, [&](const Cut& cut) { return edges.named_by(cut).empty(); });
  };
  drop(request.restrictions);
  for (Query& query : request.queries) drop(query.restrictions);
}

Request as_built_in(Request request, const Graph& graph, Analysis analysis) {
  request.analysis = analysis;
  request.rules.reset();
  request.params.clear();
  for (Query& query : request.queries) query.params.clear();
  drop_idle_cuts(graph, request);
  return request;
}

}  // namespace

RuleRun::RuleRun(const Graph& graph, const Request& request, unsigned threads)
    : asked_(graph, request),
      compiled_(compile_for(asked_, threads)),
      graph_(graph_or(compiled_->built_in ? compiled_->built_in->graph : compiled_->hoisted.graph,
                      graph)),
      request_(lowered_request()),
      queries_(graph_, request_, compiled_->built_in ? nullptr : compiled_.get()) {}

Request RuleRun::lowered_request() const {
  if (const auto& built_in = compiled_->built_in)
    return as_built_in(asked_.request(), graph_, built_in->analysis);
  Request request = asked_.request();
  drop_idle_cuts(graph_, request);
  return request;
}

void RuleRun::refuse_divergence(Invocation& call) const {
  for (const rules::BuiltIn& test : compiled_->divergence_tests) {
    const Graph graph = graph_or(test.graph, asked_.graph());
    const Request request = as_built_in(asked_.request(), graph, test.analysis);
    refuse_negative_cycles(Queries(graph, request), call.engine().options.threads, call.control());
  }
}

void RuleRun::answer(Invocation& call, Sink& sink) const {
  const std::string_view name = compiled_->binding.program.source.name;
  call.decisions().rules = describe();
  StateSink states(*compiled_, sink);
  try {
    refuse_divergence(call);
    kleene::answer(call, queries_, states);
  } catch (const NegativeCycle& cycle) {
    throw ConvergenceError(
        fmt::format("{}: the rules do not converge: {} reaches a cycle through node {} that "
                    "improves a state on every "
                    "turn; bound that state, as with min(...) or max(...)",
                    name, asked_.title(cycle.query), in_quotes(graph_.id(cycle.node))));
  } catch (const ConvergenceError&) {
    const u64 rounds = request_.max_rounds;
    throw ConvergenceError(
        fmt::format("{}: the rules do not converge: a state still improves after {}; bound any "
                    "state that can improve for ever, "
                    "or allow more with --max-rounds",
                    name,
                    rounds != 0 ? fmt::format("{} rounds", rounds)
                                : "far more work than a graph of this size should need"));
  }
}

std::string RuleRun::describe() const {
  std::string text;
  const rules::Kernel& kernel = compiled_->hoisted.kernel;
  if (compiled_->built_in) {
    constexpr std::array names{"reach, on bit lanes", "hops, on bit lanes", "distances"};
    text = fmt::format("restate the built-in {}",
                       names.at(static_cast<std::size_t>(queries_.analysis())));
  } else {
    const auto steps = std::ranges::count_if(
        kernel.code.steps, [](const rules::Step& step) { return step.op < rules::Op::constant; });
    std::string order = kernel.step ? "in priority order" : "in no order";
    if (!kernel.leads.empty())
      order = fmt::format("ordered on a CPU by {} of them", kernel.leads.size());
    text = fmt::format("{}, {}; {} operations; words: {} of an edge, {} of a query",
                       kernel.keyed ? "one key" : "a cell of states", order, steps,
                       kernel.edge_words, kernel.query_words);
  }
  if (graph_.data() == asked_.graph().data()) return text;
  return text + fmt::format("; derived a graph with {} of {} edges", graph_.edge_count(),
                            asked_.graph().edge_count());
}

}  // namespace kleene
