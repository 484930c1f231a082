// The union of all witnesses, for Graphviz: sources are boxes, and reported nodes are bold.
// Walks run from left to right, and arrows point as their edges are stored.
#include <fmt/core.h>

#include <map>
#include <tuple>

#include "core/atomic_file.hpp"
#include "io/answer_form.hpp"
#include "io/escape.hpp"

namespace kleene {
namespace {

class DotWriter final : public RowsOnlyWriter {
 public:
  DotWriter(Graph graph, const std::string& path) : graph_(std::move(graph)), file_(path) {}

  void rows(const Rows& rows) override {
    for (const Witness& path : rows.paths) {
      for (const NodeId node : path.nodes) nodes_.try_emplace(node);
      nodes_[path.nodes.front()].source = true;
      nodes_[path.nodes.back()].reported = true;
      for (std::size_t step = 0; step < path.edges.size(); ++step) {
        const auto [entry, added] =
            edges_.try_emplace({path.nodes[step], path.nodes[step + 1], path.edges[step]});
        if (!added) continue;
        entry->second = {path.labels.empty() ? 0 : path.labels[step],
                         walks_backwards(graph_, path, step)};
      }
    }
  }

  void finish() override {
    std::string text = "digraph witnesses {\n  rankdir=LR;\n";
    for (const auto& [node, role] : nodes_) {
      text += fmt::format("  n{} [label=", node);
      append_field(OutputFormat::dot, graph_.id(node), text);
      if (role.source) text += ", shape=box";
      if (role.reported) text += ", style=bold";
      text += "];\n";
    }
    for (const auto& [edge, arrow] : edges_) {
      text += fmt::format("  n{} -> n{}", std::get<0>(edge), std::get<1>(edge));
      if (arrow.backwards) text += " [dir=back]";
      if (graph_.label_count() > 0) {
        text += " [label=";
        append_field(OutputFormat::dot, graph_.label_name(arrow.label), text);
        text += ']';
      }
      text += ";\n";
    }
    file_.write(text += "}\n");
    file_.commit();
  }

 private:
  struct Role {
    bool source = false;
    bool reported = false;
  };

  struct Arrow {
    LabelId label = 0;
    bool backwards = false;
  };

  Graph graph_;
  AtomicFile file_;
  std::map<NodeId, Role> nodes_;
  /// By tail and head as walked, and input row.
  std::map<std::tuple<NodeId, NodeId, EdgeIndex>, Arrow> edges_;
};

}  // namespace

std::unique_ptr<Writer> make_dot_writer(AnswerForm form, const WriteOptions& options) {
  return std::make_unique<DotWriter>(std::move(form.graph), options.path);
}

}  // namespace kleene
