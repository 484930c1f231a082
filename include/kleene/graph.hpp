#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "kleene/types.hpp"

namespace kleene {

struct GraphData;

using WeightColumn =
    std::variant<std::monostate, std::span<const std::int64_t>, std::span<const double>>;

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
};

/// An immutable directed multigraph. Copies share their data, and any thread may read it.
class Graph {
 public:
  explicit Graph(std::shared_ptr<const GraphData> data) : data_(std::move(data)) {}
  static Graph from_edges(const EdgeColumns& columns);

  NodeId node_count() const;
  EdgeIndex edge_count() const;
  LabelId label_count() const;
  WeightKind weight_kind() const;

  std::string id(NodeId node) const;
  std::optional<NodeId> find_node(std::string_view id) const;
  /// Throws an `InputError` that names an unknown id.
  NodeId node(std::string_view id) const;

  std::string label_name(LabelId label) const;
  std::optional<LabelId> find_label(std::string_view name) const;
  /// Throws an `InputError` that names an unknown label.
  LabelId label(std::string_view name) const;

  /// Opaque outside the library. Its address is the graph's identity.
  const std::shared_ptr<const GraphData>& data() const { return data_; }

 private:
  std::shared_ptr<const GraphData> data_;
};

}  // namespace kleene
