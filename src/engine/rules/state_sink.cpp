#include "engine/rules/state_sink.hpp"

#include "language/rules/lower.hpp"

namespace kleene {

StateSink::StateSink(const rules::Compiled& compiled, Sink& next)
    : compiled_(compiled),
      program_(compiled.binding.program),
      next_(next),
      columns_(program_.states.size()),
      views_(columns_.size()) {}

void StateSink::rows(const Rows& rows) {
  const bool cells = !compiled_.built_in && !compiled_.hoisted.kernel.keyed;
  for (std::size_t state = 0; state < views_.size(); ++state)
    views_[state] = cells ? state_in_cells(state, rows) : lone_state(rows);
  next_.rows({.query = rows.query, .nodes = rows.nodes, .states = views_});
}

StateRows StateSink::lone_state(const Rows& rows) {
  StateColumn& column = columns_[0];
  column.marks.resize(rows.nodes.size(), Mark::value);
  if (compiled_.built_in && !program_.is_scalar()) {
    column.integers.resize(rows.nodes.size(), compiled_.built_in->constant);
    return {column.integers, {}, column.marks};
  }
  if (program_.states[0].type != ValueType::real || rows.integers.empty())
    return {rows.integers, rows.reals, column.marks};
  column.reals.assign(rows.integers.begin(), rows.integers.end());
  return {{}, column.reals, column.marks};
}

StateRows StateSink::state_in_cells(std::size_t state, const Rows& rows) {
  const rules::Storage storage = rules::storage_of(program_.states[state]);
  const bool real = program_.states[state].type == ValueType::real;
  const std::size_t count = rows.nodes.size();
  StateColumn& column = columns_[state];
  column.marks.resize(count);
  real ? column.reals.resize(count) : column.integers.resize(count);
  for (std::size_t row = 0; row < count; ++row) {
    const i64 word = rows.integers[row * columns_.size() + state];
    Mark mark = Mark::value;
    if (storage.join != rules::CellJoin::any && word == rules::no_key) mark = Mark::unset;
    if (storage.join == rules::CellJoin::flat && word == rules::top_key) mark = Mark::top;
    column.marks[row] = mark;
    const i64 value = mark == Mark::value ? word ^ storage.inverted : 0;
    if (real) {
      column.reals[row] = real_of_key(value);
    } else {
      column.integers[row] = value;
    }
  }
  return {column.integers, column.reals, column.marks};
}

void StateSink::summaries(std::size_t first_query, std::span<const Summary> summaries) {
  std::vector<Summary> typed(summaries.begin(), summaries.end());
  const auto as_real = [](Number number) {
    return std::visit([](auto value) { return static_cast<double>(value); }, number);
  };
  for (Summary& summary : typed) {
    if (!program_.is_scalar()) {
      summary = {.reached = summary.reached};
    } else if (program_.states[0].type == ValueType::real) {
      summary = {summary.reached, as_real(summary.sum), as_real(summary.max)};
    }
  }
  next_.summaries(first_query, typed);
}

}  // namespace kleene
