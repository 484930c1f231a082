#include "kleene/report.hpp"

#include <fmt/core.h>

#include <numeric>

#include "core/bytes_text.hpp"
#include "engine/decisions.hpp"

namespace kleene {
namespace {

constexpr std::array value_names{"bits", "16-bit values", "32-bit values", "64-bit values",
                                 "float64 values"};

std::string time_text(double ns) {
  if (ns < 1e6) return fmt::format("{:.0f} us", ns / 1e3);
  return ns < 1e9 ? fmt::format("{:.0f} ms", ns / 1e6) : fmt::format("{:.1f} s", ns / 1e9);
}

std::string counted(u64 count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

void join(std::string& list, std::string_view item) {
  if (!list.empty()) list += ", ";
  list += item;
}

class Explanation {
 public:
  Explanation(const Report& report, const Decisions& decisions)
      : report_(report), decisions_(decisions) {}

  std::string text() && {
    if (report_.telemetry.result_cache_hits > 0) line("answer", "from the result cache");
    if (!decisions_.rules.empty()) line("rules", decisions_.rules);
    device();
    passes(decisions_.passes);
    for (const Decisions::Use& use : decisions_.uses) {
      batches(use);
      passes(use.plan.passes);
      memory(use);
      topologies(use.plan);
    }
    if (decisions_.other_batches > 0) {
      line("batches", fmt::format("{} more, under other plans", decisions_.other_batches));
    }
    if (!decisions_.uses.empty()) outcome();
    for (const std::string& note : decisions_.notes) line("note", note);
    return std::move(text_);
  }

 private:
  void line(std::string_view heading, std::string_view rest) {
    text_ += fmt::format("{:<10}{}\n", heading, rest);
  }

  void device() {
    const DeviceChoice& choice = decisions_.choice;
    if (choice.reason.empty()) return;
    const DeviceInfo& info = decisions_.device;
    const bool cpu = info.kind == DeviceKind::cpu;
    line("device",
         fmt::format("{} ({}, {}): {}", report_.device, info.name,
                     cpu ? counted(info.processors, "thread", "threads") : info.architecture,
                     choice.reason));
    if (choice.cpu_ns == 0) return;
    line("", fmt::format("estimated {} on the CPU, {} on a GPU", time_text(choice.cpu_ns),
                         time_text(choice.gpu_ns)));
  }

  void batches(const Decisions::Use& use) {
    const Search& search = use.plan.search;
    const LaunchPlan& launch = use.plan.size.plan;
    line("graph", fmt::format("{} nodes, {} arcs, about {:.0f} rounds deep, degree skew {:.1f}{}",
                              search.profile.node_count, search.arc_count, search.profile.depth,
                              search.profile.skew,
                              search.state_count > 1
                                  ? fmt::format("; a pattern of {} states", search.state_count)
                                  : ""));
    line("batches", fmt::format("{} in {}", counted(use.queries, "query", "queries"),
                                counted(use.batches, "batch", "batches")));
    line("shape", fmt::format("{}, width {}, {}: {}", name_of(launch.shape), launch.width,
                              value_names[static_cast<std::size_t>(launch.values)],
                              use.plan.strategy.reason));
  }

  void passes(const PassVerdicts& verdicts) {
    for (const std::string_view name : pass_names) {
      const PassVerdict& verdict = verdicts[parse_pass(name)];
      if (verdict.reason.empty()) continue;
      std::string evidence;
      if (verdict.speedup > 0) {
        join(evidence, fmt::format("{:.2f}x", static_cast<double>(verdict.speedup) / no_speedup));
      }
      if (verdict.break_even > 0) {
        join(evidence, "repaid by " + counted(verdict.break_even, "query", "queries"));
      }
      line("pass", fmt::format("{:<7} {}: {}{}", verdict.on ? "taken" : "skipped", name,
                               verdict.reason, evidence.empty() ? "" : " (" + evidence + ")"));
    }
  }

  void memory(const Decisions::Use& use) {
    const Footprint& footprint = use.plan.footprint;
    const u64 output = footprint.output_per_query * use.most_queries;
    const u64 frontiers = use.most_bytes - footprint.graph - footprint.scratch - output;
    line("memory", fmt::format("{} of {}: graph {}, scratch {}, frontiers {}, output {}",
                               bytes_text(use.most_bytes), bytes_text(use.plan.memory.budget_bytes),
                               bytes_text(footprint.graph), bytes_text(footprint.scratch),
                               bytes_text(frontiers), bytes_text(output)));
    if (const u64 rows = use.plan.size.plan.rows_per_query; rows != 0) {
      line("", fmt::format("rows are listed, with room for {} a query", rows));
    }
    if (use.plan.memory.fell_back) line("", "fell back to sparse: no room for another layout");
  }

  void topologies(const TraversalPlan& plan) {
    const LaunchPlan& launch = plan.size.plan;
    std::string allowed;
    for (const std::string_view name : topology_names) {
      if (launch.rule.allows(parse_topology(name))) join(allowed, name);
    }
    if (launch.rule.allows(Topology::fused_wave)) {
      allowed += fmt::format(" of {} rounds", launch.fused_rounds);
    }
    if (const std::optional<Topology> forced = decisions_.forced.topology) {
      line("topology",
           launch.rule.allows(*forced)
               ? allowed + ": forced"
               : fmt::format("{}, since {} cannot run under this plan", allowed, name_of(*forced)));
      return;
    }
    const TopologyDecision& decision = plan.topology;
    line("topology", "each round one of " + allowed);
    if (launch.rule.allows(decision.topology)) {
      line("",
           fmt::format("a mean round takes {}: {}", name_of(decision.topology), decision.reason));
    }
    line("", fmt::format("pressure from memory {:.2f}, from barriers {:.2f}, to fuse {:.2f}",
                         decision.memory_pressure, decision.overhead_pressure,
                         decision.fusion_pressure));
  }

  void outcome() {
    const Telemetry& telemetry = report_.telemetry;
    std::string runs;
    for (const TopologyRun& run : telemetry.trace) {
      join(runs, fmt::format("{} x{}", name_of(run.topology), run.rounds));
    }
    line("rounds", fmt::format("{} in all{}{}", report_.rounds(),
                               runs.empty() ? "" : "; the first traversal ran ", runs));
    line("measured", fmt::format("peak memory {} of {} planned", bytes_text(telemetry.peak_bytes),
                                 bytes_text(report_.planned_bytes)));
    if (telemetry.launches == 0) return;
    line("",
         fmt::format("{} ({} saved by batching), {}, {} up, {} back",
                     counted(telemetry.launches, "launch", "launches"), decisions_.launches_avoided,
                     counted(telemetry.host_waits, "host wait", "host waits"),
                     bytes_text(telemetry.upload_bytes), bytes_text(telemetry.readback_bytes)));
  }

  const Report& report_;
  const Decisions& decisions_;
  std::string text_;
};

}  // namespace

std::uint64_t Report::rounds() const {
  const auto& rounds = telemetry.rounds_by_topology;
  return std::accumulate(rounds.begin(), rounds.end(), std::uint64_t{0});
}

std::string Report::explain() const {
  return decisions ? Explanation(*this, *decisions).text() : std::string();
}

}  // namespace kleene
