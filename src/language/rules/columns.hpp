// The columns of a graph and of its node table that some rules read, all as 64-bit words.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "graph/graph_data.hpp"
#include "language/rules/program.hpp"

namespace kleene::rules {

/// Consecutive edges, or else nodes, which are then the `tails`.
struct Places {
  u32 count = 0;
  EdgeIndex first_edge = 0;
  const NodeId* tails = nullptr;
  const NodeId* heads = nullptr;
};

struct ColumnUse {
  /// As the rules spell it.
  std::string name;
  Scope scope = Scope::edge;
  ValueType type = ValueType::integer;
  /// Without any, each is 1.
  Weights cells{};
  bool is_weight = false;
  bool is_label = false;
  /// Where the cells are codes for text: the word for each code, and the code of an empty cell.
  std::vector<i64> words{};
  std::optional<u32> empty_code{};

  bool may_be_empty() const {
    return !is_weight && (!words.empty() ? empty_code.has_value() : !is_label);
  }
  /// An empty cell loads as 0.
  void load(const Places& places, i64* values) const;
  void load_emptiness(const Places& places, i64* empty) const;
};

class Columns {
 public:
  /// Both must outlive any use. Throws an `InputError` if a node column has the wrong length.
  Columns(const GraphData& graph, std::span<const Column> nodes);

  const std::vector<ColumnUse>& used() const { return used_; }
  const GraphData& graph() const { return graph_; }

  /// The place in `used` of the column with this name, or else with this name in another case.
  std::optional<u32> use(Scope scope, std::string_view name);
  /// A column of text, read as `type`. Gives instead the first text that is no such value.
  std::variant<u32, std::string> use_as(u32 column, ValueType type);
  /// What `use` would accept, for a message.
  std::string names(Scope scope) const;
  /// Equal texts have equal words, in whichever column they stand.
  i64 word_of_text(std::string_view text);

 private:
  std::optional<ColumnUse> edge_column(std::string_view name, bool any_case);
  std::optional<ColumnUse> node_column(std::string_view name, bool any_case);
  void add_text(ColumnUse& column, std::string_view text);

  const GraphData& graph_;
  std::span<const Column> nodes_;
  std::vector<ColumnUse> used_;
  std::unordered_map<std::string, i64> words_;
  std::vector<std::string_view> texts_;
};

}  // namespace kleene::rules
