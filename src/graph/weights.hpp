#pragma once

#include <string>
#include <string_view>

#include "graph/graph_data.hpp"
#include "portable/programs.hpp"

namespace kleene {

constexpr bool is_sound_weight(i64 weight) {
  return weight > -integer_weight_bound && weight < integer_weight_bound;
}
constexpr bool is_sound_weight(double weight) {
  return weight >= -real_weight_bound && (weight <= real_weight_bound || weight == __builtin_inf());
}

/// Completes "the weight X ..." for a weight that is not sound.
std::string_view why_unsound(i64 weight);
std::string_view why_unsound(double weight);

/// An empty array of the narrowest type that holds the integers from `min` to `max`.
Weights narrowest_weights(i64 min, i64 max);

struct WeightScan {
  WeightRange range;
  bool sound = true;
};

/// The range is that of the sound, finite weights.
WeightScan scan_weights(const Weights& weights, unsigned threads);

/// Puts a caller's weights in the narrowest type, with 0 for those that are not sound, the first
/// of which `fault` then describes. They stay in place if they suit and have an owner.
Weights adopt_weights(const Weights& weights, std::string& fault, unsigned threads);

}  // namespace kleene
