#pragma once

#include <string>

#include "kleene/error.hpp"

namespace kleene {

/// Why a planner turned its input down.
enum class Refusal {
  overflow,
  zero_budget,
  duplicate_query,
  two_graph_sizes,
  no_rounds,
  flag_width,
  polling,
  bad_sample,
  no_steps,
  bad_step_size,
  bad_overhead,
  empty_pass_id,
  duplicate_pass,
  no_evidence,
  mandatory_over_budget,
};

/// A planner's input makes no sense. Input that is sound but does not fit is a `MemoryError`.
class PlanError : public InputError {
 public:
  PlanError(Refusal refusal, const std::string& message) : InputError(message), refusal_(refusal) {}
  Refusal refusal() const { return refusal_; }

 private:
  Refusal refusal_;
};

}  // namespace kleene
