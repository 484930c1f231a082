#include "workload.hpp"

#include <fmt/core.h>

#include <future>

#include "core/parallel.hpp"
#include "core/stopwatch.hpp"
#include "kleene/error.hpp"
#include "kleene/plan/names.hpp"
#include "median.hpp"
#include "verify.hpp"

namespace kleene::bench {
namespace {

/// A batch is not repeated once its timed runs have taken this long.
constexpr double repeat_budget_ms = 3000;
/// A sweep abandons a forced choice that takes this many times as long as the automatic one.
constexpr double patience = 10;

std::string describe(const Overrides& forced) {
  std::string text;
  if (forced.shape) text += fmt::format("{} ", name_of(*forced.shape));
  if (forced.topology) text += fmt::format("{} ", name_of(*forced.topology));
  for (const auto& [pass, on] : forced.passes)
    text += fmt::format("{}={} ", pass, on ? "on" : "off");
  return text.substr(0, text.size() - 1);
}

/// Rows come only from hops, and each witness must be as long as its row says.
std::vector<Summary> summaries_of(const Answer& answer) {
  std::vector<Summary> summaries = answer.summaries;
  for (std::size_t query = 0; query + 1 < answer.offsets.size(); ++query) {
    std::int64_t sum = 0;
    std::int64_t max = 0;
    for (std::size_t row = answer.offsets[query]; row < answer.offsets[query + 1]; ++row) {
      sum += answer.integers[row];
      max = std::max(max, answer.integers[row]);
      if (!answer.paths.empty() && std::ssize(answer.paths[row].edges) != answer.integers[row]) {
        throw Error(fmt::format("WRONG ANSWER to query {}: a witness of the wrong length", query));
      }
    }
    summaries.push_back({answer.offsets[query + 1] - answer.offsets[query], sum, max});
  }
  return summaries;
}

/// Times one workload under any choices. The first answer is verified, and the rest must equal it.
class Trial {
 public:
  Trial(Bench& bench, const Subject& subject, const Workload& workload)
      : bench_(bench), subject_(subject), workload_(workload) {}

  /// Gives up if the warm-up run takes longer than `limit_ms`, unless that is 0.
  Figure time(const Overrides& forced, double limit_ms = 0) {
    Figure figure{subject_.name, workload_.name, describe(forced)};
    figure.load_ms = subject_.load_ms;
    Request request = workload_.request;
    request.overrides = forced;
    if (workload_.one_at_a_time) request.sources.resize(1);
    figure.add_preparation(bench_.engine.prepare(workload_.graph, request));
    if (!warm_up(request, limit_ms, figure)) return figure;

    std::vector<double> samples;
    std::vector<Summary> summaries;
    const auto timed_run = [&] {
      const Stopwatch timer;
      const Answer answer = run(request);
      samples.push_back(timer.ms());
      figure.report = answer.report;
      return summaries_of(answer);
    };
    if (workload_.one_at_a_time) {
      for (const NodeId source : workload_.request.sources) {
        request.sources = {source};
        summaries.push_back(timed_run().at(0));
      }
      verify(summaries, forced);
    } else {
      std::vector<std::vector<Summary>> answers;
      for (const Stopwatch all; answers.empty() || (std::ssize(answers) < bench_.settings.repeats &&
                                                    all.ms() < repeat_budget_ms);) {
        answers.push_back(timed_run());
      }
      for (const std::vector<Summary>& answer : answers) verify(answer, forced);
    }
    figure.ms = median(samples);
    for (const Summary& summary : verified_) {
      figure.checksum += request.analysis == Analysis::reach ? static_cast<double>(summary.reached)
                                                             : as_real(summary.sum);
    }
    return figure;
  }

 private:
  Answer run(const Request& request, Control* control = nullptr) {
    if (workload_.run) return workload_.run(request, control);
    return bench_.engine.run(workload_.graph, request, control);
  }

  bool warm_up(const Request& request, double limit_ms, Figure& figure) {
    Control control;
    auto running = std::async(std::launch::deferred, [&] { return run(request, &control); });
    std::promise<void> finished;
    const auto alarm = std::async(std::launch::async, [&, done = finished.get_future()] {
      const std::chrono::duration<double, std::milli> limit(limit_ms);
      if (limit_ms > 0 && done.wait_for(limit) == std::future_status::timeout)
        control.cancelled = true;
    });
    running.wait();
    finished.set_value();
    try {
      figure.add_preparation(running.get().report);
      // A second short run lets a replay be captured, and clocks rise.
      if (workload_.one_at_a_time) figure.add_preparation(run(request).report);
    } catch (const Interrupted&) {
      figure.ms = limit_ms;
      figure.abandoned = true;
    }
    return !figure.abandoned;
  }

  Summary expected(std::size_t index) const {
    const Request& request = workload_.request;
    const Query query = request.sources.empty()
                            ? request.queries[index]
                            : Query{{}, {request.sources[index]}, request.restrictions};
    if (workload_.expected) return workload_.expected(query);
    return solve_serially(workload_.graph, query, request.analysis);
  }

  static void require_all_same(const std::vector<Summary>& found,
                               const std::vector<Summary>& wanted, std::string_view judge) {
    if (found.size() != wanted.size()) throw Error("WRONG ANSWER: queries are missing");
    for (std::size_t query = 0; query < found.size(); ++query) {
      require_same(found[query], wanted[query], query, judge);
    }
  }

  void verify(const std::vector<Summary>& found, const Overrides& forced) {
    if (!verified_.empty()) return require_all_same(found, verified_, "an earlier run");
    const std::size_t count = workload_.request.query_count();
    const std::size_t sample = std::min(count, bench_.settings.serial_queries);
    parallel_for(sample, 1, thread_count(0), [&](std::uint64_t place, std::uint64_t /*end*/) {
      const std::size_t query = sample > 1 ? place * (count - 1) / (sample - 1) : 0;
      require_same(found.at(query), expected(query), query, "the serial solver");
    });
    if (count > sample && bench_.settings.cross_check) {
      // One query at a time is the shape least like a batch's, but too slow for all sources.
      const bool by_grid = forced.shape != Shape::grid && count <= subject_.sources.size();
      Request other = workload_.request;
      other.overrides = {.shape = by_grid ? Shape::grid : Shape::lanes,
                         .passes = {{std::string(name_of(Pass::collapse)), false}}};
      require_all_same(found, summaries_of(run(other)), describe(other.overrides));
    }
    verified_ = found;
  }

  Bench& bench_;
  const Subject& subject_;
  const Workload& workload_;
  std::vector<Summary> verified_;
};

std::vector<Overrides> swept_choices(const Settings& settings, bool on_gpu) {
  std::vector<Overrides> choices;
  const auto add = [&]() -> Overrides& { return choices.emplace_back(settings.overrides); };
  for (const std::string& kind : settings.sweep) {
    if (kind == "shapes") {
      for (const std::string_view name : shape_names) add().shape = parse_shape(name);
    } else if (kind == "topologies") {
      for (const std::string_view name : topology_names) add().topology = parse_topology(name);
    } else {
      for (const std::string_view name : pass_names) {
        if (name.starts_with("cuda.") && !on_gpu) continue;
        for (const bool on : {true, false}) add().passes[std::string(name)] = on;
      }
    }
  }
  return choices;
}

void sweep(Trial& trial, Figure automatic, const Settings& settings) {
  constexpr double least_limit_ms = 50;
  std::optional<Figure> best;
  for (const Overrides& choice : swept_choices(settings, automatic.report.device != "cpu")) {
    Figure figure = trial.time(choice, std::max(patience * automatic.ms, least_limit_ms));
    figure.baseline_ms = automatic.ms;
    figure.baseline = "automatic";
    publish(figure, settings);
    if (!best || figure.ms < best->ms) best = figure;
  }
  if (!best) return;
  automatic.forced = fmt::format("automatic (best forced: {})", best->forced);
  automatic.baseline_ms = best->ms;
  automatic.baseline = "best forced";
  publish(automatic, settings);
}

}  // namespace

void measure(Bench& bench, const Subject& subject, const Workload& workload) {
  const Settings& settings = bench.settings;
  Trial trial(bench, subject, workload);
  Figure figure = trial.time(settings.overrides);
  if (workload.plain) {
    Settings quick = settings;
    quick.cross_check = false;
    Bench sampled{quick, bench.engine};
    const Workload plain{workload.request.rules ? "built-in" : "plain", workload.graph,
                         *workload.plain, workload.one_at_a_time};
    figure.baseline_ms = Trial(sampled, subject, plain).time(settings.overrides).ms;
    figure.baseline = plain.name;
  }
  publish(figure, settings);
  sweep(trial, figure, settings);
}

}  // namespace kleene::bench
