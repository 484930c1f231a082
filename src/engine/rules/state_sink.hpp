#pragma once

#include <vector>

#include "kleene/engine.hpp"
#include "language/rules/compile.hpp"

namespace kleene {

/// Turns what a search reports for some rules into the columns of their states.
class StateSink final : public Sink {
 public:
  StateSink(const rules::Compiled& compiled, Sink& next);

  void rows(const Rows& rows) override;
  void summaries(std::size_t first_query, std::span<const Summary> summaries) override;
  void per_node(std::span<const std::uint64_t> queries) override { next_.per_node(queries); }
  void count(std::uint64_t rows) override { next_.count(rows); }
  /// A search leaves on its device only what needs no conversion here.
  DeviceMatrix* device_matrix() override {
    return program_.is_scalar() ? next_.device_matrix() : nullptr;
  }

 private:
  StateRows lone_state(const Rows& rows);
  StateRows state_in_cells(std::size_t state, const Rows& rows);

  const rules::Compiled& compiled_;
  const rules::Program& program_;
  Sink& next_;
  std::vector<StateColumn> columns_;
  std::vector<StateRows> views_;
};

}  // namespace kleene
