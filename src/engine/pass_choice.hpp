// Puts the engine's passes to the pass planner, with their evidence and the user's overrides.
#pragma once

#include <array>
#include <span>

#include "engine/evidence.hpp"
#include "kleene/plan/passes.hpp"

namespace kleene {

struct PassOffer {
  Pass pass = Pass::replay;
  /// If not empty, why the pass has nothing to give here. It can still be forced.
  std::string_view unsuited{};
  std::uint64_t min_frontier_items = 0;
  std::uint64_t min_readback_bytes = 0;
  /// What is left to prepare. The pass needs enough reuse to repay it.
  double cost_ns = 0;
  std::uint64_t scratch_bytes = 0;
  bool mandatory = false;
};

/// What the passes would speed up.
struct PassDemand {
  std::uint64_t frontier_items = 0;
  std::uint64_t readback_bytes = 0;
  /// One query, with every pass on.
  double query_ns = 0;
  /// The queries at hand, and as many as the graph has served so far.
  double queries = 0;
  std::uint64_t scratch_budget_bytes = 0;
};

struct PassVerdict {
  bool on = false;
  /// A fixed phrase; empty if the pass was not offered.
  std::string_view reason{};
  /// The evidence, and the queries that repay the pass; 0 where they played no part.
  std::uint64_t speedup = 0;
  std::uint64_t break_even = 0;
};

class PassVerdicts {
 public:
  PassVerdict& operator[](Pass pass) { return verdicts_[static_cast<std::size_t>(pass)]; }
  const PassVerdict& operator[](Pass pass) const {
    return verdicts_[static_cast<std::size_t>(pass)];
  }

 private:
  std::array<PassVerdict, pass_names.size()> verdicts_{};
};

/// Each pass may be offered once.
PassVerdicts choose_passes(std::span<const PassOffer> offers, const PassDemand& demand,
                           const Evidence& evidence, const Overrides& overrides);

/// The scratch budget for what is prepared on the host.
std::uint64_t host_scratch_bytes();

}  // namespace kleene
