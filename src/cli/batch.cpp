#include "batch.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "jobs.hpp"
#include "kleene/error.hpp"
#include "values.hpp"

namespace kleene::cli {
namespace {

/// Passes rows on, and notes whether any names a node that is not its query's own source.
class MatchFinder final : public RowsSink {
 public:
  /// Ends the run at the first match where there is no sink to pass rows to.
  struct Found {};

  MatchFinder(const Batch& batch, Sink* next) : batch_(batch), next_(next) {}

  bool found() const { return found_; }

  void rows(const Rows& rows) override {
    if (!found_) found_ = has_match(rows);
    if (next_ != nullptr) return next_->rows(rows);
    if (found_) throw Found{};
  }

 private:
  bool has_match(const Rows& rows) {
    if (std::exchange(query_, rows.query) != rows.query) {
      const auto own = batch_.seeds(rows.query);
      seeds_.assign(own.begin(), own.end());
      std::ranges::sort(seeds_);
    }
    return !std::ranges::all_of(
        rows.nodes, [&](NodeId node) { return std::ranges::binary_search(seeds_, node); });
  }

  const Batch& batch_;
  Sink* next_;
  bool found_ = false;
  /// The query whose rows came last, and its seeds in order.
  std::optional<std::size_t> query_;
  std::vector<NodeId> seeds_;
};

/// Totals do not say which nodes they count, so this looks at the rows as far as the first match.
bool any_match(const Batch& batch) {
  MatchFinder finder(batch, nullptr);
  try {
    batch.solve(Output::rows, finder);
  } catch (const MatchFinder::Found&) {
    return true;
  }
  return false;
}

}  // namespace

void warn(std::string_view message) {
  fmt::print(stderr, "kleene: warning: {}\n", printable(message));
}

std::vector<NodeId> resolve_nodes(const std::vector<NodeArgument>& list, const Graph& graph) {
  std::vector<NodeId> nodes;
  for (const auto& [kind, text] : list) {
    if (kind == NodeArgument::Kind::id) {
      nodes.push_back(graph.node(text));
    } else if (kind == NodeArgument::Kind::file) {
      const std::vector<NodeId> listed = read_nodes(text, graph);
      if (listed.empty()) warn(text + " lists no nodes");
      nodes.insert(nodes.end(), listed.begin(), listed.end());
    } else {
      for (NodeId node = 0; node < graph.node_count(); ++node) nodes.push_back(node);
    }
  }
  return nodes;
}

Restrictions resolve_restrictions(const Arguments& arguments, const Graph& graph) {
  Restrictions restrictions{.limit = arguments.limit, .pattern = arguments.pattern};
  if (!arguments.to.empty()) restrictions.to = resolve_nodes(arguments.to, graph);
  if (!arguments.avoid.empty()) restrictions.avoid = resolve_nodes(arguments.avoid, graph);
  if (!arguments.labels.empty()) restrictions.labels.emplace();
  for (const std::string& list : arguments.labels) {
    // A label may itself hold a comma.
    for (const std::string& name : graph.find_label(list) ? std::vector{list} : split_list(list)) {
      restrictions.labels->push_back(graph.label(name));
    }
  }
  return restrictions;
}

int answer(Session& session, const Batch& batch, Writer& writer) {
  const Arguments& arguments = session.arguments();
  const bool on_terminal = arguments.write.path == "-" && isatty(STDOUT_FILENO) != 0;
  if (on_terminal && arguments.write.format == OutputFormat::npy) {
    throw InputError("npy is binary: name a file with -o");
  }
  // A failed export leaves an empty file, and a gate on its answer would pass.
  if (batch.query_count == 0) warn("there are no queries, so the answer is empty");
  // Progress would be drawn into the middle of a table on the same terminal.
  const bool streams = arguments.output == Output::rows || arguments.output == Output::summary;
  if (!on_terminal || !streams) session.watch().show_progress(batch.query_count);

  MatchFinder finder(batch, &writer);
  const bool sees_rows = arguments.fail_on_match && arguments.output == Output::rows;
  const Report report =
      batch.solve(arguments.output, sees_rows ? static_cast<Sink&>(finder) : writer);
  session.watch().show_progress(0);
  const bool matched = sees_rows ? finder.found() : arguments.fail_on_match && any_match(batch);

  session.require_not_cancelled();
  writer.finish();
  session.report(report);
  return matched ? exit_matched : exit_complete;
}

}  // namespace kleene::cli
