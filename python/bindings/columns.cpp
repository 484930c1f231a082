#include "columns.hpp"

#include "kleene/dense.hpp"

namespace kleene::python {
namespace {

constexpr nb::dlpack::dtype integers = nb::dtype<std::int64_t>();
constexpr nb::dlpack::dtype numbers = nb::dtype<std::uint32_t>();

WeightKind kind_of(const StateInfo& state) {
  return state.type == ValueType::real ? WeightKind::real : WeightKind::integer;
}

}  // namespace

Columns::Columns(const Job& job)
    : output_(job.request().output),
      paths_(job.request().paths),
      kind_(values_of(job.graph(), job.request())) {
  const std::optional<Rules>& rules = job.request().rules;
  if (!rules) return;
  for (const StateInfo& state : rules->states()) states_.push_back({dtype_of(kind_of(state))});
  // The rows of rules have their values in the states.
  if (output_ == Output::rows) kind_ = WeightKind::none;
}

void Columns::end_run() {
  if (run_rows_ == 0) return;
  queries_.push(run_query_);
  counts_.push(std::exchange(run_rows_, 0));
}

void Columns::rows(const Rows& rows) {
  const auto query = static_cast<std::int64_t>(rows.query);
  if (query != run_query_) end_run();
  run_query_ = query;
  run_rows_ += std::ssize(rows.nodes);
  row_count_ += rows.nodes.size();
  nodes_.append(rows.nodes);
  values_.append(rows.integers);
  values_.append(rows.reals);
  for (const Witness& path : rows.paths) {
    path_sizes_.push(std::ssize(path.edges));
    path_nodes_.append(std::span(path.nodes));
    path_edges_.append(std::span(path.edges));
    path_labels_.append(std::span(path.labels));
  }
  for (std::size_t state = 0; state < rows.states.size(); ++state) {
    states_[state].values.append(rows.states[state].integers);
    states_[state].values.append(rows.states[state].reals);
    states_[state].marks.append(rows.states[state].marks);
  }
}

void Columns::push_value(Buffer& column, const Number& value) const {
  if (kind_ == WeightKind::integer) {
    column.push(std::get<std::int64_t>(value));
  } else if (kind_ == WeightKind::real) {
    column.push(std::visit([](auto number) { return static_cast<double>(number); }, value));
  }
}

void Columns::summaries(std::size_t /*first_query*/, std::span<const Summary> summaries) {
  for (const Summary& summary : summaries) {
    counts_.push(summary.reached);
    push_value(values_, summary.sum);
    push_value(maxima_, summary.max);
  }
}

void Columns::release_rows(nb::dict& answer) {
  end_run();
  answer["queries"] = queries_.release(integers);
  answer["nodes"] = nodes_.release(numbers);
  if (kind_ != WeightKind::none) answer["values"] = values_.release(dtype_of(kind_));
  if (paths_) {
    answer["path_sizes"] = path_sizes_.release(integers);
    answer["path_nodes"] = path_nodes_.release(numbers);
    answer["path_edges"] = path_edges_.release(integers);
    answer["path_labels"] = path_labels_.release(numbers);
  }
  for (std::size_t place = 0; place < states_.size(); ++place) {
    State& state = states_[place];
    const std::string suffix = std::to_string(place);
    answer[("values" + suffix).c_str()] = state.values.release(state.type);
    answer[("marks" + suffix).c_str()] = state.marks.release(nb::dtype<std::uint8_t>());
  }
}

nb::dict Columns::release() {
  nb::dict answer;
  if (output_ == Output::rows) release_rows(answer);
  if (output_ == Output::count) counts_.push(row_count_);
  answer["counts"] = counts_.release(integers);
  if (output_ == Output::summary && kind_ != WeightKind::none) {
    answer["sum"] = values_.release(dtype_of(kind_));
    answer["max"] = maxima_.release(dtype_of(kind_));
  }
  return answer;
}

}  // namespace kleene::python
