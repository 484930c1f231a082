#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kleene/engine.hpp"

namespace kleene::bench {

struct Settings {
  /// Files, folders of raw arrays, or names for `generate`.
  std::vector<std::string> graphs;
  std::uint64_t seed = 0;
  bool directed = false;
  bool real_weights = false;

  std::vector<std::string> works{"hops-1", "distances-1", "hops-batch"};
  std::size_t batch_size = 1024;
  int repeats = 3;
  /// Also hold every query of a batch against another shape.
  std::size_t serial_queries = 16;
  bool cross_check = true;

  EngineOptions engine{.device = "cpu", .result_cache = false};
  Overrides overrides;
  /// Some of "shapes", "topologies" and "passes".
  std::vector<std::string> sweep;

  std::string json_path;
  std::string export_folder;
};

/// Gives nothing once it has printed the help. Throws an `InputError` for bad usage.
std::optional<Settings> parse_settings(int count, const char* const* words);

}  // namespace kleene::bench
