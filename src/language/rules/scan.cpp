#include "language/rules/scan.hpp"

#include <algorithm>
#include <mutex>
#include <numeric>

#include "core/parallel.hpp"
#include "core/vector_isa.hpp"
#include "language/rules/lower.hpp"

namespace kleene::rules {
namespace {

using Block = std::array<NodeId, Interpreter::block>;

struct Extremes {
  u64 count = 0;
  i64 low = no_key;
  i64 high = lowest_key;

  void merge(const Extremes& other) {
    *this = {count + other.count, std::min(low, other.low), std::max(high, other.high)};
  }
};

Extremes extremes_of(const i64* where, const i64* keys, u64 count) {
  u64 found = 0;
  i64 low = no_key;
  i64 high = lowest_key;
#pragma omp simd reduction(+ : found) reduction(min : low) reduction(max : high)
  for (u64 at = 0; at < count; ++at) {
    const i64 mask = -where[at];
    found += where[at];
    low = op::min(low, (keys[at] & mask) | (no_key & ~mask));
    high = op::max(high, (keys[at] & mask) | (lowest_key & ~mask));
  }
  return {found, low, high};
}

/// The code's outputs are pairs of a test and a key.
std::vector<Extremes> scan(const Binding& binding, const Code& code, Domain domain) {
  std::vector<Extremes> totals(code.outputs.size() / 2);
  if (totals.empty()) return totals;
  std::mutex mutex;
  parallel_for(
      binding.graph().node_count, nodes_per_scan, binding.threads, [&](u64 begin, u64 end) {
        Scanner scanner(binding, code);
        std::vector<Extremes> own(totals.size());
        const auto take = [&](const Places& places, bool /*backward*/) {
          scanner.run(places);
          vectorised([&] {
            for (std::size_t at = 0; at < own.size(); ++at) {
              own[at].merge(
                  extremes_of(scanner.output(2 * at), scanner.output(2 * at + 1), places.count));
            }
          });
        };
        if (domain == Domain::edges)
          for_each_block(binding.graph(), begin, end, binding.setting.walk, take);
        for (Block nodes; domain == Domain::nodes && begin < end; begin += nodes.size()) {
          std::iota(nodes.begin(), nodes.end(), begin);
          take({.count = static_cast<u32>(std::min<u64>(nodes.size(), end - begin)),
                .tails = nodes.data()},
               false);
        }
        const std::lock_guard lock(mutex);
        for (std::size_t at = 0; at < own.size(); ++at) totals[at].merge(own[at]);
      });
  return totals;
}

}  // namespace

void Scanner::run(const Places& places) {
  for (std::size_t number = 0; number < columns_.used().size(); ++number) {
    const ColumnUse& column = columns_.used()[number];
    if (i64* values = input(column_input(number))) column.load(places, values);
    if (i64* empty = input(emptiness_input(number))) column.load_emptiness(places, empty);
  }
  Interpreter::run(places.count);
}

void for_each_block(const GraphData& graph, u64 begin, u64 end, Walk walk,
                    const std::function<void(const Places&, bool)>& visit) {
  const auto& offsets = graph.edges.offsets;
  Block tails;
  u64 node = begin;
  for (EdgeIndex first = offsets[begin]; first < offsets[end]; first += tails.size()) {
    const EdgeIndex last = std::min(first + tails.size(), offsets[end]);
    for (EdgeIndex edge = first; edge < last;) {
      while (offsets[node + 1] <= edge) ++node;
      for (const EdgeIndex stop = std::min(last, offsets[node + 1]); edge < stop; ++edge)
        tails[edge - first] = node;
    }
    const auto count = static_cast<u32>(last - first);
    const NodeId* heads = &graph.edges.neighbours[first];
    if (walk != Walk::backward) visit({count, first, tails.data(), heads}, false);
    if (walk != Walk::forward) visit({count, first, heads, tails.data()}, true);
  }
}

std::vector<Finding> measure(const Binding& binding, CodeBuilder& code,
                             std::span<const Probe> probes, Domain domain) {
  const u64 walks = binding.setting.walk == Walk::both ? 2 : 1;
  const u64 places =
      domain == Domain::edges ? binding.graph().edge_count() * walks : binding.graph().node_count;
  std::vector<Finding> findings(probes.size());
  std::vector<std::size_t> open;
  std::vector<Ref> outputs;
  for (std::size_t at = 0; at < probes.size(); ++at) {
    const auto& [where, value, type] = probes[at];
    if (where == CodeBuilder::no) continue;
    if (const auto word = code.value_of(value); word && where == CodeBuilder::yes) {
      findings[at] = {places, {exact_value(*word, type), exact_value(*word, type)}};
      continue;
    }
    open.push_back(at);
    outputs.insert(outputs.end(),
                   {where, type == ValueType::real ? code(Op::order_real, value) : value});
  }
  const std::vector<Extremes> totals =
      binding.memo.recall(code.finish(outputs), static_cast<std::size_t>(domain),
                          [&](const Code& all) { return scan(binding, all, domain); });
  for (std::size_t at = 0; at < open.size(); ++at) {
    const ValueType type = probes[open[at]].type;
    const auto value = [&](i64 key) {
      return exact_value(type == ValueType::real ? flip_negative(key) : key, type);
    };
    if (totals[at].count != 0)
      findings[open[at]] = {totals[at].count, {value(totals[at].low), value(totals[at].high)}};
  }
  return findings;
}

}  // namespace kleene::rules
