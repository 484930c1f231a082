#pragma once

#include <vector>

#include "io/answer_form.hpp"
#include "io/table.hpp"
#include "kleene/engine.hpp"

namespace kleene {

/// Prints `query node [values] [path]`. Short runs of rows are gathered until threads can share
/// them.
class RowPrinter {
 public:
  RowPrinter(const AnswerForm& form, Table& table)
      : form_(form), table_(table), states_(form.states.size()) {}

  void add(const Rows& rows);
  void flush();

 private:
  /// Rows of one query, up to row `end`.
  struct Run {
    std::size_t query;
    std::size_t end;
  };

  void print(const Rows& rows, std::span<const Run> runs);
  void print_states(Lines& lines, std::span<const StateRows> states, std::size_t row) const;
  void print_path(Lines& lines, const Witness& path, std::string& text) const;

  const AnswerForm& form_;
  Table& table_;
  std::vector<Run> runs_;
  std::vector<NodeId> nodes_;
  std::vector<std::int64_t> integers_;
  std::vector<double> reals_;
  std::vector<StateColumn> states_;
};

}  // namespace kleene
