#include "session.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "kleene/error.hpp"

namespace kleene::cli {
namespace {

/// Standard input can be read once, and an input must not be lost under an output.
void check_paths(const Arguments& arguments) {
  std::vector inputs{arguments.graph_path,  arguments.queries_path, arguments.gen_path,
                     arguments.kill_path,   arguments.rules_path,   arguments.nodes_path,
                     arguments.grammar_path};
  for (const auto* list : {&arguments.from, &arguments.to, &arguments.avoid}) {
    for (const NodeArgument& nodes : *list) {
      if (nodes.kind == NodeArgument::Kind::file) inputs.push_back(nodes.text);
    }
  }
  if (std::ranges::count(inputs, "-") > 1) {
    throw InputError("only one input can come from standard input ('-')");
  }
  for (const std::string& output : {arguments.write.path, arguments.stats_path}) {
    for (const std::string& input : inputs) {
      std::error_code missing;
      if (!std::filesystem::equivalent(input, output, missing)) continue;
      throw InputError(fmt::format("{} is an input, and writing to it would lose it", output));
    }
  }
  if (arguments.stats_path == arguments.write.path && arguments.stats_path != "-") {
    throw InputError("-o and --stats name the same file");
  }
}

}  // namespace

Session::Session(const Arguments& arguments, Watch& watch) : arguments_(arguments), watch_(watch) {
  check_paths(arguments);
}

void Session::start_engine() {
  starting_ = std::async(std::launch::async, [this] { return Engine(arguments_.engine); });
  // A mistyped or missing device fails within this, and is then reported before a long read.
  if (starting_.wait_for(std::chrono::milliseconds(5)) == std::future_status::ready) engine();
}

Engine& Session::engine() {
  if (!engine_) engine_ = starting_.valid() ? starting_.get() : Engine(arguments_.engine);
  return *engine_;
}

Graph Session::read_graph() {
  const auto began = std::chrono::steady_clock::now();
  Graph graph = kleene::read_graph(arguments_.graph_path, arguments_.read);
  load_ms_ =
      std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - began).count();
  require_not_cancelled();
  return graph;
}

void Session::require_not_cancelled() {
  if (watch_.control().cancelled) throw Interrupted("cancelled");
}

void Session::report(const Report& report) const {
  if (arguments_.explain) fmt::print(stderr, "{}", printable(report.explain()));
  if (!arguments_.stats_path.empty()) write_text(arguments_.stats_path, report.json(load_ms_));
}

}  // namespace kleene::cli
