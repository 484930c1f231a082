#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "kleene/telemetry.hpp"

namespace kleene {

struct Decisions;

/// What one call did, and why.
struct Report {
  /// "cpu" or "cuda:N".
  std::string device{};
  /// Starting the device, and building layouts of the graph.
  double prepare_ms = 0;
  /// The rest of the call, less compiling and uploading. The sink's time is part of it.
  double solve_ms = 0;
  std::uint64_t batches = 0;
  /// The most device memory that the plans allowed for; `telemetry.peak_bytes` stays within it.
  std::uint64_t planned_bytes = 0;
  Telemetry telemetry{};
  /// Opaque outside the library.
  std::shared_ptr<const Decisions> decisions{};

  std::uint64_t rounds() const;
  /// The plan and its reasons, as lines of text for a person.
  std::string explain() const;
  /// The times and counters as a JSON object, with the time that the graph took to load.
  std::string json(double load_ms) const;
};

}  // namespace kleene
