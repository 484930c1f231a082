// METIS: a header `NODES EDGES [FORMAT [WEIGHTS]]`, then a line for each node with its neighbours.
// A blank line is a node that has none.
#include <fmt/core.h>

#include "io/blocks.hpp"
#include "io/entries.hpp"
#include "io/formats.hpp"
#include "io/words.hpp"

namespace kleene {
namespace {

/// One line lists all of a hub's neighbours.
const Records long_lines{.max_bytes = std::size_t{4} << 30};

struct Header {
  NodeId nodes = 0;
  u64 edges = 0;
  /// The node's size and weights, which come before its neighbours and are not kept.
  u64 leading_numbers = 0;
  bool weighted = false;
};

struct Collected {
  GrowingArray<EdgeIndex> offsets;
  GrowingArray<NodeId> targets;
  WeightCollector weights;
};

Header read_header(TextInput& input) {
  const Block line = input.peek_line(is_blank_or_comment, long_lines);
  if (line.text.empty())
    input.fail("the file ends before its header, the numbers of nodes and edges");
  Words words(line);
  Header header;
  header.nodes = words.node_count();
  header.edges = words.natural("the number of edges");
  const u64 format = words.at_line_end() ? 0 : words.natural("a format such as 0, 1 or 11");
  if (format > 111 || format % 10 > 1 || format / 10 % 10 > 1) {
    words.fail(fmt::format("the format {} is not up to three digits, each 0 or 1", format));
  }
  const u64 node_weights = words.at_line_end() ? 1 : words.natural("the number of node weights");
  words.finish_line();
  input.skip_to(line.end());
  header.weighted = format % 10 == 1;
  header.leading_numbers = format / 100 + format / 10 % 10 * node_weights;

  // The GAP suite writes format 100 for a file without node sizes. A blank line gives that away.
  if (format == 100) {
    Words rest(input.peek(long_lines));
    for (NodeId node = 0; node < header.nodes && !rest.at_block_end(); rest.skip_line()) {
      if (rest.at_line_end()) header.leading_numbers = 0;
      if (!starts_comment(rest.peek())) ++node;
    }
  }
  return header;
}

class NodeWorker final : public BlockWorker {
 public:
  NodeWorker(const Header& header, Collected& all) : header_(header), all_(all) {}

  void parse(const Block& block) override {
    ends_.clear();
    targets_.clear();
    weights_.clear();
    for (Words line(block); !line.at_block_end(); line.skip_line()) {
      if (starts_comment(line.peek())) continue;
      if (!line.at_line_end()) {
        for (u64 i = 0; i < header_.leading_numbers; ++i) line.natural("a node's size or weight");
      }
      while (!line.at_line_end()) {
        targets_.push_back(line.node(header_.nodes));
        if (header_.weighted) line.weight(weights_);
      }
      ends_.push_back(targets_.size());
    }
  }

  void merge(const Block& block) override {
    const EdgeIndex base = all_.targets.size();
    for (std::size_t line = 0; line < ends_.size(); ++line) {
      const std::size_t end = ends_[line];
      if (all_.offsets.size() <= header_.nodes) {
        all_.offsets.push_back(base + end);
      } else if (base + end != all_.offsets[header_.nodes]) {
        fail_extra_line(block, line);
      }
    }
    all_.targets.append(targets_);
    all_.weights.append(weights_);
  }

 private:
  [[noreturn]] void fail_extra_line(const Block& block, std::size_t nodes_before) const {
    Words line(block);
    for (; starts_comment(line.peek()) || nodes_before-- > 0;) line.skip_line();
    line.fail(fmt::format(
        "the header promises {} nodes, but the lines go on; a blank line counts as a node",
        header_.nodes));
  }

  const Header header_;
  Collected& all_;
  std::vector<std::size_t> ends_;
  std::vector<NodeId> targets_;
  WeightBatch weights_{{}};
};

}  // namespace

Graph read_metis(TextInput& input, unsigned threads) {
  const Header header = read_header(input);
  Collected all;
  all.offsets.push_back(0);
  read_blocks(input, long_lines, threads,
              [&] { return std::make_unique<NodeWorker>(header, all); });

  // Each edge is listed at both its ends, or once in a directed file. Editors drop the blank lines
  // of the last nodes, which is harmless if every edge is there.
  const u64 arcs = all.targets.size();
  if (arcs != 2 * header.edges) {
    check_count(input, all.offsets.size() - 1, header.nodes, "nodes");
    if (arcs != header.edges)
      check_count(input, arcs, 2 * header.edges, "neighbours, two for each edge");
  }
  while (all.offsets.size() <= header.nodes) all.offsets.push_back(arcs);

  auto graph = std::make_shared<GraphData>();
  graph->node_count = header.nodes;
  graph->ids = Names(header.nodes, Names::Numbered{1});
  graph->edges.offsets = all.offsets.finish();
  graph->edges.neighbours = all.targets.finish();
  if (header.weighted) {
    EdgeTable table;
    all.weights.finish(table);
    graph->edges.weights = table.weights;
    graph->weight_fault = table.weight_fault;
  }
  return finish_graph(std::move(graph), threads);
}

}  // namespace kleene
