#include "engine/pass_choice.hpp"

#include <algorithm>
#include <cmath>

#include "core/host.hpp"

namespace kleene {
namespace {

using std::uint64_t;

/// In the order of `SkipReason`.
constexpr std::array<std::string_view, 5> skip_phrases{
    "the graph is too small", "too few queries to repay it", "too little to read back",
    "over the planning budget", "over the scratch budget"};

uint64_t whole(double figure) { return static_cast<uint64_t>(std::min(std::ceil(figure), 0x1p63)); }

std::optional<bool> forced(const Overrides& overrides, Pass pass) {
  for (const auto& [name, on] : overrides.passes) {
    if (name == name_of(pass)) return on;
  }
  return std::nullopt;
}

}  // namespace

PassVerdicts choose_passes(std::span<const PassOffer> offers, const PassDemand& demand,
                           const Evidence& evidence, const Overrides& overrides) {
  PassVerdicts verdicts;
  std::array<PassCandidate, pass_names.size()> candidates;
  std::array<Pass, pass_names.size()> passes{};
  std::size_t count = 0;
  const double query_ns = std::max(demand.query_ns, 1.0);
  // Preparing may take as long as the queries would without any of it.
  double unprepared_ns = demand.queries * query_ns;
  for (const PassOffer& offer : offers) {
    PassVerdict& verdict = verdicts[offer.pass];
    const uint64_t speedup = evidence.speedup(offer.pass);
    if (const std::optional<bool> on = forced(overrides, offer.pass)) {
      verdict = {*on, "forced"};
    } else if (!offer.unsuited.empty()) {
      verdict = {false, offer.unsuited};
    } else if (speedup <= no_speedup) {
      verdict = {false, "no speedup measured on this device", speedup};
    } else {
      const double ratio = static_cast<double>(speedup) / no_speedup;
      if (offer.cost_ns > 0) unprepared_ns *= ratio;
      const uint64_t break_even = whole(offer.cost_ns / (query_ns * (ratio - 1)));
      verdict = {true, break_even > 0 ? "it repays its cost" : "nothing to prepare", speedup,
                 break_even};
      passes[count] = offer.pass;
      candidates[count++] = {.id = name_of(offer.pass),
                             .min_frontier_items = offer.min_frontier_items,
                             .min_reuse = break_even,
                             .min_readback_bytes = offer.min_readback_bytes,
                             .planning_ns = whole(offer.cost_ns),
                             .scratch_bytes = offer.scratch_bytes,
                             .speedup = speedup,
                             .mandatory = offer.mandatory};
    }
  }

  thread_local PassPlan plan;
  plan_passes(std::span(candidates).first(count),
              {.frontier_items = demand.frontier_items,
               .reuse = whole(demand.queries),
               .readback_bytes = demand.readback_bytes,
               .planning_budget_ns = whole(unprepared_ns),
               .scratch_budget_bytes = demand.scratch_budget_bytes},
              plan);
  for (const SkippedPass& skipped : plan.skipped) {
    PassVerdict& verdict = verdicts[passes[skipped.candidate]];
    verdict.on = false;
    verdict.reason = skip_phrases[static_cast<std::size_t>(skipped.reason)];
  }
  return verdicts;
}

uint64_t host_scratch_bytes() { return total_host_bytes() / 2; }

}  // namespace kleene
