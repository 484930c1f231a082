// The command line as plain data. Ids and labels are still text: the graph is not read yet.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kleene/engine.hpp"
#include "kleene/read.hpp"
#include "kleene/write.hpp"

namespace kleene::cli {

class Session;

/// An id, a file of ids, or every node.
struct NodeArgument {
  enum class Kind { id, file, all };
  Kind kind = Kind::id;
  std::string text{};
};

struct Arguments {
  /// The subcommand's job, which returns the exit code.
  int (*job)(Session&) = nullptr;

  std::string graph_path;
  ReadOptions read;
  WriteOptions write;
  EngineOptions engine{.result_cache = false};

  Analysis analysis = Analysis::reach;
  std::vector<NodeArgument> from;
  bool merge = false;
  std::string queries_path;

  std::vector<NodeArgument> to;
  std::vector<NodeArgument> avoid;
  std::vector<std::string> labels;
  std::optional<Number> limit;
  std::optional<std::string> pattern;
  Direction direction = Direction::forward;

  Output output = Output::rows;
  bool paths = false;
  bool fail_on_match = false;

  bool strong = false;
  std::string gen_path;
  std::string kill_path;
  bool must = false;
  std::string grammar_path;

  std::string rules_path;
  std::string nodes_path;
  Params params;
  std::uint64_t max_rounds = 0;
  std::optional<KernelForm> emit;

  Overrides overrides;
  bool explain = false;
  std::string stats_path;
  /// In seconds; 0 is no limit.
  double time_limit = 0;
};

/// Gives nothing once it has printed the help or the version. Throws an `InputError` for bad usage.
std::optional<Arguments> parse_arguments(int count, const char* const* words);

}  // namespace kleene::cli
