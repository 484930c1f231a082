#pragma once

#include <future>
#include <optional>

#include "arguments.hpp"
#include "watch.hpp"

namespace kleene::cli {

/// What the jobs share: the arguments, the graph and engine that they name, and the reporting.
class Session {
 public:
  Session(const Arguments& arguments, Watch& watch);

  const Arguments& arguments() const { return arguments_; }
  Watch& watch() { return watch_; }

  /// Starts the device in the background, so that a GPU is ready by the time the graph is read.
  void start_engine();
  Engine& engine();
  Graph read_graph();

  /// Throws `Interrupted` if the run was cancelled, so that a late Ctrl-C replaces no file.
  void require_not_cancelled();
  /// Serves --explain and --stats.
  void report(const Report& report) const;

 private:
  const Arguments& arguments_;
  Watch& watch_;
  std::future<Engine> starting_;
  std::optional<Engine> engine_;
  double load_ms_ = 0;
};

}  // namespace kleene::cli
