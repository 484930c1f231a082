// Lines of `source target [weight]` under a header that gives their number, as in Matrix Market,
// DIMACS and PACE files.
#pragma once

#include "graph/builder.hpp"
#include "io/text_input.hpp"
#include "io/weight_collector.hpp"

namespace kleene {

struct EntryFormat {
  NodeId nodes = 0;
  u64 entries = 0;
  /// The letter that starts each entry, if any.
  char tag = '\0';
  /// Starts a comment, as '%' and '#' do.
  char comment = '%';
  bool weighted = false;
  WeightRules weight_rules{};
  Mirror mirror = Mirror::none;
};

Graph read_entries(TextInput& input, const EntryFormat& format, unsigned threads);

/// Throws unless the file held as many `things` as its header said.
void check_count(const TextInput& input, u64 found, u64 expected, std::string_view things);

}  // namespace kleene
