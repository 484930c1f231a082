#pragma once

#include <utility>

#include "core/vectors.hpp"
#include "kleene/engine.hpp"

namespace kleene {

/// A sink that builds an `Answer`.
class Collector : public Sink {
 public:
  void rows(const Rows& rows) override {
    answer_.offsets.resize(rows.query + 1, answer_.nodes.size());
    append(answer_.nodes, rows.nodes);
    append(answer_.integers, rows.integers);
    append(answer_.reals, rows.reals);
    append(answer_.paths, rows.paths);
    answer_.states.resize(rows.states.size());
    for (std::size_t state = 0; state < rows.states.size(); ++state) {
      append(answer_.states[state].integers, rows.states[state].integers);
      append(answer_.states[state].reals, rows.states[state].reals);
      append(answer_.states[state].marks, rows.states[state].marks);
    }
  }

  void summaries(std::size_t /*first_query*/, std::span<const Summary> summaries) override {
    append(answer_.summaries, summaries);
  }

  void per_node(std::span<const std::uint64_t> queries) override {
    append(answer_.per_node, queries);
  }

  void count(std::uint64_t rows) override { answer_.count = rows; }

  Answer finish(Output output, std::size_t query_count, Report report) && {
    if (output == Output::rows) answer_.offsets.resize(query_count + 1, answer_.nodes.size());
    answer_.report = std::move(report);
    return std::move(answer_);
  }

 private:
  Answer answer_;
};

}  // namespace kleene
