// What the subcommands that answer a batch of queries have in common.
#pragma once

#include <functional>
#include <span>

#include "session.hpp"

namespace kleene::cli {

/// On standard error.
void warn(std::string_view message);

std::vector<NodeId> resolve_nodes(const std::vector<NodeArgument>& list, const Graph& graph);
Restrictions resolve_restrictions(const Arguments& arguments, const Graph& graph);

struct Batch {
  std::size_t query_count = 0;
  /// A query's own sources.
  std::function<std::span<const NodeId>(std::size_t query)> seeds;
  /// Solves the batch with the given output.
  std::function<Report(Output, Sink&)> solve;
};

/// Solves the batch into `writer`, reports on it, and returns the exit code.
int answer(Session& session, const Batch& batch, Writer& writer);

}  // namespace kleene::cli
