// Graphs from tables in memory, whose rows name their nodes and labels as those of a file do.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "kleene/graph.hpp"

namespace kleene {

/// Texts laid end to end, as in Arrow. The offsets must rise, and lie within the bytes.
struct TextColumn {
  std::span<const std::int64_t> offsets{};
  const char* bytes = nullptr;

  std::size_t size() const { return offsets.empty() ? 0 : offsets.size() - 1; }
  std::string_view operator[](std::size_t row) const {
    return {bytes + offsets[row], bytes + offsets[row + 1]};
  }
};

using ColumnView = std::variant<std::span<const std::int32_t>, std::span<const std::int64_t>,
                                std::span<const double>, TextColumn>;

/// Everything is copied; the views need not outlive the call.
struct TableColumns {
  /// Ids, which are integers or texts.
  ColumnView sources{};
  ColumnView targets{};
  /// All the nodes in their order: as ids, or as a count of nodes that are numbered from 0. If
  /// absent, the nodes are those that the edges name.
  std::variant<std::monostate, std::uint64_t, ColumnView> nodes{};
  /// `sources` and `targets` hold places in `nodes`, not ids.
  bool by_place = false;
  /// Without `nodes`: integer ids come in rising order, not in order of first appearance.
  bool numeric_order = false;
  /// Each row also stands for the edge that runs the other way.
  bool undirected = false;

  std::optional<ColumnView> weights{};
  std::string weight_name = "weight";
  /// Why the graph has no weights that can be used, if that is known.
  std::string weight_fault{};
  std::optional<ColumnView> labels{};
  std::vector<std::pair<std::string, ColumnView>> attributes{};
};

/// Throws an `InputError` if the columns do not make a graph.
Graph graph_from_table(const TableColumns& columns);

/// `Graph::node` for each of `ids`, and far quicker for many.
std::vector<NodeId> find_nodes(const Graph& graph, const ColumnView& ids);

/// Which column is which, by place.
struct ColumnRoles {
  std::size_t source = 0;
  std::size_t target = 0;
  std::optional<std::size_t> weight{};
  std::optional<std::size_t> label{};
  /// Each with the name that it has in the graph.
  std::vector<std::pair<std::string, std::size_t>> attributes{};
  /// Says so if several columns could be the weight.
  std::string weight_fault{};
};

/// Reads column names as those of a file's header. Nothing, unless `ends` is given or they name
/// exactly one source and one target.
std::optional<ColumnRoles> find_roles(std::span<const std::string> names,
                                      std::optional<std::pair<std::size_t, std::size_t>> ends = {});

}  // namespace kleene
