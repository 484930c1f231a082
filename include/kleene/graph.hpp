#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "kleene/types.hpp"

namespace kleene {

struct GraphData;

using WeightColumn =
    std::variant<std::monostate, std::span<const std::int64_t>, std::span<const double>>;

/// A named value for each edge, or for each node.
struct Column {
  std::string name{};
  std::variant<std::vector<std::int64_t>, std::vector<double>, std::vector<std::string>> values{};
};

/// Edges as parallel columns. Everything is copied; the spans need not outlive the call.
struct EdgeColumns {
  NodeId node_count = 0;
  std::span<const NodeId> sources{};
  std::span<const NodeId> targets{};
  WeightColumn weights{};
  /// One for each edge, indexing `label_names`; empty for an unlabelled graph.
  std::span<const LabelId> labels{};
  std::span<const std::string> label_names{};
  /// One for each node; if empty, node 7 has the id "7".
  std::span<const std::string> ids{};
  /// Further edge columns, for rules and grammars.
  std::span<const Column> attributes{};
};

/// Compressed sparse rows: the edges of node `v` are `offsets[v]` up to `offsets[v + 1]`.
struct CsrArrays {
  std::variant<std::span<const std::uint32_t>, std::span<const std::uint64_t>> offsets{};
  std::span<const NodeId> targets{};
  std::variant<std::monostate, std::span<const std::uint32_t>, std::span<const std::int64_t>,
               std::span<const double>>
      weights{};
  /// If set, the graph keeps it and uses the arrays in place wherever their type suits, so they
  /// must never change. Otherwise they are copied.
  std::shared_ptr<const void> owner{};
};

enum class ColumnType { integer, real, text };

/// What a graph holds, for a person to read.
struct GraphInfo {
  struct Label {
    std::string name;
    EdgeIndex edges = 0;
  };
  struct Attribute {
    std::string name;
    ColumnType type = ColumnType::text;
  };

  NodeId nodes = 0;
  EdgeIndex edges = 0;
  /// The file said that it is undirected, so `edges` counts both directions.
  bool undirected = false;
  WeightKind weights = WeightKind::none;
  /// Of the finite weights.
  Number min_weight{};
  Number max_weight{};
  /// Why the weights cannot be used; empty if they can.
  std::string weight_fault{};
  std::vector<Label> labels{};
  std::vector<Attribute> attributes{};
};

/// An immutable directed multigraph. Copies share their data, and any thread may read it.
class Graph {
 public:
  explicit Graph(std::shared_ptr<const GraphData> data) : data_(std::move(data)) {}
  /// Both throw an `InputError` if the arrays do not make a graph.
  static Graph from_edges(const EdgeColumns& columns);
  static Graph from_csr(const CsrArrays& arrays);

  NodeId node_count() const;
  EdgeIndex edge_count() const;
  LabelId label_count() const;
  WeightKind weight_kind() const;
  GraphInfo info() const;

  std::string id(NodeId node) const;
  /// As `id`, without a string of its own.
  void append_id(NodeId node, std::string& text) const;
  /// True if every id is an integer in plain decimal, which no output needs to escape.
  bool has_integer_ids() const;
  /// For a graph that `has_integer_ids`: writes the id of each of `nodes`.
  void integer_ids(std::span<const NodeId> nodes, std::int64_t* ids) const;
  std::optional<NodeId> find_node(std::string_view id) const;
  /// Throws an `InputError` that names an unknown id.
  NodeId node(std::string_view id) const;

  std::string label_name(LabelId label) const;
  std::optional<LabelId> find_label(std::string_view name) const;
  /// Throws an `InputError` that names an unknown label.
  LabelId label(std::string_view name) const;

  /// The same graph under a new identity: it shares the arrays, but no layout, history or lock. A
  /// child process needs one if it was forked while another thread was using the graph.
  Graph detached() const;

  /// Opaque outside the library. Its address is the graph's identity.
  const std::shared_ptr<const GraphData>& data() const { return data_; }

 private:
  std::shared_ptr<const GraphData> data_;
};

}  // namespace kleene
