#include "kleene/plan/passes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <optional>
#include <tuple>

namespace kleene {
namespace {

void require_sound(std::span<const PassCandidate> candidates, std::vector<std::size_t>& order) {
  std::ranges::sort(order, {}, [&](std::size_t at) { return candidates[at].id; });
  std::string_view previous;
  for (const std::size_t at : order) {
    const PassCandidate& pass = candidates[at];
    if (pass.id.empty()) {
      throw PlanError(Refusal::empty_pass_id, fmt::format("pass {} has no id; give it one", at));
    }
    if (pass.id == previous) {
      throw PlanError(Refusal::duplicate_pass,
                      fmt::format("pass '{}' is listed twice; list it once", pass.id));
    }
    if (pass.speedup <= no_speedup) {
      throw PlanError(Refusal::no_evidence,
                      fmt::format("pass '{}' has no evidence of a speedup: it measures {} basis "
                                  "points, and must be above {}",
                                  pass.id, pass.speedup, no_speedup));
    }
    previous = pass.id;
  }
}

std::optional<SkipReason> unprofitable(const PassCandidate& pass, const PassWorkload& workload) {
  if (workload.frontier_items < pass.min_frontier_items) return SkipReason::frontier;
  if (workload.reuse < pass.min_reuse) return SkipReason::reuse;
  if (workload.readback_bytes < pass.min_readback_bytes) return SkipReason::readback;
  return std::nullopt;
}

std::optional<SkipReason> unaffordable(const PassCandidate& pass, const PassWorkload& workload,
                                       const PassPlan& plan) {
  const auto exceeds = [&](std::uint64_t need, std::uint64_t spent, std::uint64_t budget,
                           std::string_view name, std::string_view unit) {
    if (need <= budget - spent) return false;
    if (!pass.mandatory) return true;
    throw PlanError(Refusal::mandatory_over_budget,
                    fmt::format("mandatory pass '{}' needs {} {}, and the {} budget of {} has {} "
                                "left; raise that budget",
                                pass.id, need, unit, name, budget, budget - spent));
  };
  if (exceeds(pass.planning_ns, plan.planning_ns, workload.planning_budget_ns, "planning", "ns")) {
    return SkipReason::planning_budget;
  }
  if (exceeds(pass.scratch_bytes, plan.scratch_bytes, workload.scratch_budget_bytes, "scratch",
              "bytes")) {
    return SkipReason::scratch_budget;
  }
  return std::nullopt;
}

std::uint64_t compound(std::uint64_t speedup, std::uint64_t more) {
  const __uint128_t product = __uint128_t{speedup} * more / no_speedup;
  return static_cast<std::uint64_t>(
      std::min<__uint128_t>(product, std::numeric_limits<std::uint64_t>::max()));
}

}  // namespace

void plan_passes(std::span<const PassCandidate> candidates, const PassWorkload& workload,
                 PassPlan& plan) {
  plan = {.selected = std::move(plan.selected),
          .skipped = std::move(plan.skipped),
          .order = std::move(plan.order)};
  plan.selected.clear();
  plan.skipped.clear();
  plan.order.resize(candidates.size());
  std::iota(plan.order.begin(), plan.order.end(), 0);
  require_sound(candidates, plan.order);
  std::ranges::sort(plan.order, [&](std::size_t left, std::size_t right) {
    const PassCandidate& a = candidates[left];
    const PassCandidate& b = candidates[right];
    return std::tie(b.mandatory, b.speedup, a.id) < std::tie(a.mandatory, a.speedup, b.id);
  });

  for (const std::size_t at : plan.order) {
    const PassCandidate& pass = candidates[at];
    std::optional<SkipReason> reason = unprofitable(pass, workload);
    if (!reason) reason = unaffordable(pass, workload, plan);
    if (reason) {
      plan.skipped.push_back({at, *reason});
      continue;
    }
    plan.selected.push_back(at);
    plan.planning_ns += pass.planning_ns;
    plan.scratch_bytes += pass.scratch_bytes;
    plan.projected_speedup = compound(plan.projected_speedup, pass.speedup);
  }
}

}  // namespace kleene
