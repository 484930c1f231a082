#pragma once

#include <string>

#include "kleene/report.hpp"
#include "settings.hpp"

namespace kleene::bench {

/// One verified measurement.
struct Figure {
  std::string graph{};
  std::string work{};
  /// What was forced; empty if the planners chose.
  std::string forced{};
  double ms = 0;
  /// The run was stopped after `ms`.
  bool abandoned = false;
  /// What `ms` is compared with, if anything: the plain batch, or the automatic choice.
  double baseline_ms = 0;
  std::string baseline{};
  /// The count, or the sum of values, over all timed queries.
  double checksum = 0;

  double load_ms = 0;
  double prepare_ms = 0;
  double compile_ms = 0;
  double upload_ms = 0;
  /// Of the last timed run.
  Report report{};

  /// Adds what an untimed run spent on getting ready.
  void add_preparation(const Report& untimed);
};

/// Prints a line, beside the target if there is one, and appends to the JSON Lines file.
void publish(const Figure& figure, const Settings& settings);

}  // namespace kleene::bench
