#include "io/weight_collector.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/quoted.hpp"
#include "graph/weights.hpp"

namespace kleene {

void WeightFaults::merge(const WeightFaults& later) {
  for (const auto fault :
       {&WeightFaults::unsound, &WeightFaults::oversized_integer, &WeightFaults::doubtful_point}) {
    if ((this->*fault).line == 0) this->*fault = later.*fault;
  }
  fractions |= later.fractions;
  marks.merge(later.marks);
}

std::string WeightFaults::first_message() const {
  Fault first = unsound;
  const auto consider = [&](const Fault& fault) {
    if (fault.line != 0 && (first.line == 0 || fault.line < first.line)) first = fault;
  };
  if (!fractions) consider(oversized_integer);
  if (marks.ambiguous()) consider(doubtful_point);
  return first.message;
}

void WeightBatch::clear() {
  real_ = rules_.real;
  integers_.clear();
  reals_.clear();
  faults_ = {};
  faults_.fractions = rules_.real;
}

void WeightBatch::add_real(double weight) {
  if (!real_) {
    real_ = true;
    for (const i64 integer : integers_) add_integer(integer);
    integers_.clear();
  }
  reals_.push_back(weight);
}

bool WeightBatch::try_add(std::string_view text) {
  const ParsedNumber number = parse_number(text);
  if (number.kind == ParsedNumber::integer && is_sound_weight(number.as_integer)) {
    add_integer(number.as_integer);
    return true;
  }
  if (number.kind != ParsedNumber::real || rules_.decimal_commas) return false;
  if (!(std::abs(number.as_real) <= real_weight_bound)) return false;
  faults_.fractions = true;
  add_real(number.as_real);
  return true;
}

bool WeightBatch::add_doubtful(std::string_view text, const Block& block, const char* at) {
  const auto note = [&](WeightFaults::Fault& fault, std::string_view why) {
    if (fault.line != 0) return;
    fault = {block.line_of(at),
             block.located(at, fmt::format("the weight {} {}", in_quotes(text), why))};
  };
  const ParsedNumber number =
      rules_.decimal_commas ? faults_.marks.parse(text) : parse_number(text);
  if (faults_.marks.doubtful_point) {
    note(faults_.doubtful_point,
         "is ambiguous in a file with semicolons: write it with a decimal comma, or, if the point "
         "groups thousands, without the point");
  }
  const double weight = number.as_real;
  if (number.kind == ParsedNumber::none) {
    note(faults_.unsound, text.empty() ? "is empty" : "is not a plain number");
    add_integer(0);
    return false;
  }
  if (!is_sound_weight(weight)) {
    note(faults_.unsound, why_unsound(weight));
    add_real(0);
  } else if (rules_.negated && std::isinf(weight)) {
    note(faults_.unsound, "would be -inf in the mirrored entry");
    add_real(0);
  } else {
    if (number.kind != ParsedNumber::real) note(faults_.oversized_integer, why_unsound(i64{}));
    faults_.fractions |= number.kind == ParsedNumber::real && std::isfinite(weight);
    add_real(weight);
  }
  return true;
}

template <class T>
void WeightCollector::widen_to() {
  decltype(items_) wider = GrowingArray<T>();
  if (items_.index() >= wider.index()) return;
  std::visit([&](const auto& items) { std::get<GrowingArray<T>>(wider).append(items.items()); },
             items_);
  items_ = std::move(wider);
}

void WeightCollector::append(const WeightBatch& batch) {
  faults_.merge(batch.faults_);
  if (batch.real_) {
    widen_to<double>();
    std::get<GrowingArray<double>>(items_).append(batch.reals_);
    return;
  }
  // A negative weight sets the high bits too.
  u64 bits = 0;
  for (const i64 weight : batch.integers_) bits |= static_cast<u64>(weight);
  if (bits >> 32 != 0) widen_to<i64>();
  if (bits >> 8 != 0) widen_to<u32>();
  std::visit([&](auto& items) { items.append(batch.integers_); }, items_);
}

void WeightCollector::finish(EdgeTable& table) {
  table.weights = std::visit([](auto& items) -> Weights { return items.finish(); }, items_);
  table.weight_fault = faults_.first_message();
}

}  // namespace kleene
