// The union of all witnesses, for Graphviz: sources are boxes, and reported nodes are bold.
// Walks run from left to right, and arrows point as their edges are stored.
#include <fmt/core.h>
#include <tsl/robin_set.h>
#include <xxhash.h>

#include <algorithm>
#include <iterator>
#include <tuple>

#include "core/atomic_file.hpp"
#include "io/answer_form.hpp"
#include "io/escape.hpp"

namespace kleene {
namespace {

/// Rows in a regular graph differ by multiples of a power of two, so their low bits will not do.
struct MixBits {
  std::size_t operator()(u64 value) const { return XXH3_64bits(&value, sizeof value); }
};

/// An edge as it is walked.
struct Step {
  NodeId tail;
  NodeId head;
  EdgeIndex row;
  LabelId label;
  bool backwards;

  auto key() const { return std::tuple(tail, head, row); }
};

class DotWriter final : public RowsOnlyWriter {
 public:
  DotWriter(Graph graph, const std::string& path)
      : graph_(std::move(graph)), file_(path), roles_(graph_.node_count()) {}

  void rows(const Rows& rows) override {
    for (const Witness& path : rows.paths) {
      roles_[path.nodes.front()] |= source;
      roles_[path.nodes.back()] |= reported;
      for (std::size_t step = 0; step < path.edges.size(); ++step) {
        const NodeId tail = path.nodes[step];
        const NodeId head = path.nodes[step + 1];
        if (!walked_.insert(2 * path.edges[step] + (tail < head ? 1 : 0)).second) continue;
        roles_[head] |= passed;
        steps_.push_back({tail, head, path.edges[step], path.labels.empty() ? 0 : path.labels[step],
                          walks_backwards(graph_, path, step)});
      }
    }
  }

  void finish() override {
    text_ = "digraph witnesses {\n  rankdir=LR;\n";
    for (NodeId node = 0; node < roles_.size(); ++node) {
      if (roles_[node] == 0) continue;
      fmt::format_to(std::back_inserter(text_), "  n{} [label=", node);
      append_field(OutputFormat::dot, graph_.id(node), text_);
      if ((roles_[node] & source) != 0) text_ += ", shape=box";
      if ((roles_[node] & reported) != 0) text_ += ", style=bold";
      text_ += ']';
      end_statement();
    }
    std::ranges::sort(steps_, {}, &Step::key);
    for (const Step& step : steps_) {
      fmt::format_to(std::back_inserter(text_), "  n{} -> n{}", step.tail, step.head);
      if (step.backwards) text_ += " [dir=back]";
      if (graph_.label_count() > 0) {
        text_ += " [label=";
        append_field(OutputFormat::dot, graph_.label_name(step.label), text_);
        text_ += ']';
      }
      end_statement();
    }
    file_.write(text_ += "}\n");
    file_.commit();
  }

 private:
  enum Role : u8 { passed = 1, source = 2, reported = 4 };

  void end_statement() {
    text_ += ";\n";
    if (text_.size() < flush_bytes) return;
    file_.write(text_);
    text_.clear();
  }

  Graph graph_;
  AtomicFile file_;
  std::vector<u8> roles_;
  /// Twice the data row, plus the way it was walked.
  tsl::robin_set<u64, MixBits> walked_;
  std::vector<Step> steps_;
  std::string text_;
};

}  // namespace

std::unique_ptr<Writer> make_dot_writer(AnswerForm form, const WriteOptions& options) {
  return std::make_unique<DotWriter>(std::move(form.graph), options.path);
}

}  // namespace kleene
