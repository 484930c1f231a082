// What a writer knows of an answer before it arrives, and the writer for each format.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/graph_data.hpp"
#include "io/lines.hpp"
#include "kleene/write.hpp"

namespace kleene {

struct AnswerForm {
  Graph graph;
  Output output = Output::rows;
  /// The type of the rows' values.
  WeightKind values = WeightKind::none;
  /// For rules, whose rows have a column for each of these in place of the one value.
  std::vector<StateInfo> states{};
  bool paths = false;
  /// The first queries are named by their source, the rest by `names`.
  std::vector<NodeId> sources{};
  std::vector<std::string> names{};
  /// The targets, as they were given, if all queries share them.
  std::optional<std::vector<NodeId>> targets{};

  std::size_t query_count() const { return sources.size() + names.size(); }
  void add_query_name(Lines& lines, std::size_t query) const {
    if (query < sources.size()) return lines.add_name(graph.data()->ids, sources[query]);
    lines.add_text(names[query - sources.size()]);
  }
};

/// For the formats that hold rows alone.
class RowsOnlyWriter : public Writer {
 public:
  void summaries(std::size_t /*first_query*/, std::span<const Summary> /*summaries*/) final {}
  void per_node(std::span<const std::uint64_t> /*queries*/) final {}
  void count(std::uint64_t /*rows*/) final {}
};

std::unique_ptr<Writer> make_table_writer(AnswerForm form, const WriteOptions& options);
std::unique_ptr<Writer> make_npy_writer(const AnswerForm& form, const WriteOptions& options);
std::unique_ptr<Writer> make_dot_writer(AnswerForm form, const WriteOptions& options);

}  // namespace kleene
