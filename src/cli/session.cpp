#include "session.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "kleene/error.hpp"

namespace kleene::cli {
namespace {

namespace fs = std::filesystem;

/// Else it would show only after the work, and for --stats after -o has replaced its file.
void require_writable(const std::string& output) {
  std::error_code error;
  const bool exists = fs::exists(output, error);
  const fs::path place = exists ? fs::path(output) : fs::path(output).parent_path() / ".";
  if (fs::is_directory(output, error)) {
    errno = EISDIR;
  } else if (access(place.c_str(), W_OK) == 0) {
    return;
  }
  throw InputError(
      fmt::format("cannot write {}: {}", output, std::generic_category().message(errno)));
}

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
  std::optional<fs::path> earlier;
  for (const std::string& output : {arguments.write.path, arguments.stats_path}) {
    if (output.empty() || output == "-") continue;
    std::error_code missing;
    for (const std::string& input : inputs) {
      if (!fs::equivalent(input, output, missing)) continue;
      throw InputError(fmt::format("{} is an input, and writing to it would lose it", output));
    }
    require_writable(output);
    if (fs::is_other(output, missing)) continue;
    const fs::path file = fs::weakly_canonical(fs::absolute(output), missing);
    if (std::exchange(earlier, file) == file) throw InputError("-o and --stats name the same file");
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
