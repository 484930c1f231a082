#pragma once

#include <string>
#include <vector>

#include "io/answer_form.hpp"
#include "io/table.hpp"
#include "kleene/engine.hpp"

namespace kleene {

/// Prints `query node [values]`, which come by the hundred million. Rows are gathered, then threads
/// each format a piece that fits their cache and write it when its turn comes.
class RowPrinter {
 public:
  RowPrinter(const AnswerForm& form, Table& table, unsigned threads);

  void add(const Rows& rows);
  void flush();

 private:
  /// Gathered rows of one query, up to row `end`.
  struct Run {
    std::size_t query;
    std::size_t end;
  };

  /// Fields with the text that follows them, end to end.
  struct Fields {
    std::vector<std::size_t> offsets{0};
    std::string bytes;
  };

  void add_node_field(NodeId node, Fields& fields, std::string& id) const;
  char* print_states(char* out, std::size_t row) const;
  std::string_view format_piece(std::size_t begin, std::size_t end, std::string& buffer) const;

  const AnswerForm& form_;
  Table& table_;
  unsigned threads_;
  std::vector<Run> runs_;
  std::vector<NodeId> nodes_;
  std::vector<std::int64_t> integers_;
  std::vector<double> reals_;
  std::vector<StateColumn> states_;
  /// The most that the values of a row take.
  std::size_t value_room_ = max_number_length;
  std::uint64_t rows_seen_ = 0;
  /// For every node, once there have been enough rows to repay it.
  Fields node_fields_;
};

}  // namespace kleene
