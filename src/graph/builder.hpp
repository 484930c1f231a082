#pragma once

#include <memory>
#include <string>
#include <vector>

#include "graph/graph_data.hpp"
#include "kleene/graph.hpp"

namespace kleene {

/// Items of light work that repay a thread.
inline constexpr u64 light_grain = u64{1} << 18;

/// Whether an entry that is no loop also stands for the edge that runs the other way.
enum class Mirror { none, same_weight, negated_weight };

/// Entries in input order, as columns. Their node and label numbers are in range and their weights
/// sound. The graph keeps none of these columns, so they may be borrowed.
struct EdgeTable {
  Names ids;
  Array<const NodeId> sources;
  Array<const NodeId> targets;
  Mirror mirror = Mirror::none;

  Weights weights;
  std::string weight_name = "weight";
  std::string weight_fault;

  Names label_names;
  Array<const LabelId> labels;
  std::vector<Attribute> attributes;
  /// Each entry's data row, where some rows are no entries. Empty if entry `i` is row `i`.
  Array<const u64> data_rows;
};

/// The same graph for any number of threads (0 for every core). Each column is released as soon as
/// it has been used.
Graph build_graph(EdgeTable table, unsigned threads);

/// Makes a graph of `data`, whose edges are complete and valid.
Graph finish_graph(std::shared_ptr<GraphData> data, unsigned threads);

/// As `Graph::from_csr`.
std::shared_ptr<GraphData> adopt_csr(const CsrArrays& arrays, unsigned threads);

/// Throws an `InputError` if the table has a column of that name.
void add_attribute(EdgeTable& table, Attribute attribute);

/// Throws an `InputError` unless a column has the expected length.
void check_length(std::size_t length, std::size_t expected, std::string_view what);

/// Throws an `InputError` unless the offsets rise from 0 to `total`.
void check_offsets(std::span<const u64> offsets, std::size_t total, std::string_view what);

/// Throws an `InputError` unless every number is less than `bound`.
void check_below(std::span<const u32> numbers, u64 bound, std::string_view what, unsigned threads);

/// Throws unless a graph with this many nodes is within the limit, and could fit in memory.
void check_node_count(u64 nodes);

}  // namespace kleene
