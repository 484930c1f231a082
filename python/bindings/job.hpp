#pragma once

#include <optional>

#include "convert.hpp"
#include "kleene/cfl.hpp"
#include "kleene/dataflow.hpp"
#include "kleene/engine.hpp"

namespace kleene::python {

/// A batch of any analysis, free of Python objects, so that it can run without the GIL.
class Job {
 public:
  /// `batch` is a `Batch` of _batch.py, and `program` its rules or grammar, if it has any.
  Job(Graph graph, nb::handle batch, nb::handle program);

  const Graph& graph() const { return graph_; }
  /// For dataflow, a reach request with the same queries: what a sink needs to know.
  const Request& request() const { return request_; }

  Report run(Engine& engine, Sink& sink, Control& control) const;

 private:
  Graph graph_;
  Request request_;
  std::optional<DataflowRequest> dataflow_;
  std::optional<Grammar> grammar_;
};

/// Counts a thread that is inside the library, and so may hold a lock when another one forks.
class Running {
 public:
  Running() { ++count; }
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running() { --count; }

  static inline std::atomic<int> count{0};
};

}  // namespace kleene::python
