#include "subject.hpp"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <limits>

#include "core/stopwatch.hpp"
#include "kleene/error.hpp"
#include "kleene/generate.hpp"
#include "kleene/read.hpp"
#include "kleene/write.hpp"

namespace kleene::bench {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t source_count = 4096;

std::vector<NodeId> pick_sources(const fs::path& path, const Graph& graph) {
  std::vector<NodeId> sources;
  if (const fs::path listed = path / "sources.u32"; fs::exists(listed)) {
    sources.resize(fs::file_size(listed) / sizeof(NodeId));
    std::ifstream(listed, std::ios::binary)
        .read(reinterpret_cast<char*>(sources.data()), std::ssize(sources) * 4);
    return sources;
  }
  for (NodeId node = 0; node < graph.node_count(); ++node) {
    if (successors(graph, node).size() >= 2) sources.push_back(node);
  }
  std::ranges::sort(sources, {}, [](NodeId node) { return scramble(node, 0); });
  return sources;
}

u64 scramble_both_ways(NodeId tail, NodeId head) {
  return scramble(std::min(tail, head), std::max(tail, head));
}

struct Variant {
  bool directed = false;
  bool real_weights = false;
  bool labelled = false;
};

Graph vary(const Graph& graph, Variant variant) {
  const Adjacency& edges = graph.data()->edges;
  const auto kept = [&](NodeId tail, NodeId head) {
    return !variant.directed || scramble(head, ~u64{tail}) % 8 != 0;
  };
  std::vector<EdgeIndex> starts(std::size_t{graph.node_count()} + 1);
  for (NodeId tail = 0; tail < graph.node_count(); ++tail) {
    starts[tail + 1] =
        starts[tail] + std::ranges::count_if(successors(graph, tail),
                                             [&](NodeId head) { return kept(tail, head); });
  }
  const EdgeIndex count = starts.back();
  const bool real = variant.real_weights || graph.weight_kind() == WeightKind::real;
  const auto tails = Array<NodeId>::uninitialised(count);
  const auto heads = Array<NodeId>::uninitialised(count);
  const auto labels = Array<LabelId>::uninitialised(variant.labelled ? count : 0);
  const auto integers = Array<std::int64_t>::uninitialised(real ? 0 : count);
  const auto reals = Array<double>::uninitialised(real ? count : 0);
  const std::array<std::string, 8> label_names{"a", "b", "c", "d", "e", "f", "g", "h"};

  with_weights(graph, [&](auto weight_of) {
#pragma omp parallel for schedule(dynamic, 1024)
    for (NodeId tail = 0; tail < graph.node_count(); ++tail) {
      EdgeIndex row = starts[tail];
      for (EdgeIndex arc = edges.offsets[tail]; arc < edges.offsets[tail + 1]; ++arc) {
        const NodeId head = edges.neighbours[arc];
        if (!kept(tail, head)) continue;
        const u64 draw = scramble_both_ways(tail, head);
        const double fraction =
            variant.real_weights ? static_cast<double>(draw >> 11) * 0x1p-53 : 0;
        tails[row] = tail;
        heads[row] = head;
        if (variant.labelled) labels[row] = draw % label_names.size();
        if (real) reals[row] = static_cast<double>(weight_of(arc)) + fraction;
        if (!real) integers[row] = static_cast<std::int64_t>(weight_of(arc));
        ++row;
      }
    }
  });
  EdgeColumns columns{graph.node_count(), tails, heads, std::span<const std::int64_t>(integers),
                      labels};
  if (real) columns.weights = std::span<const double>(reals);
  if (variant.labelled) columns.label_names = label_names;
  return Graph::from_edges(columns);
}

}  // namespace

u64 scramble(u64 first, u64 second) {
  const std::array pair{first, second};
  return XXH3_64bits(pair.data(), sizeof pair);
}

Subject Subject::load(const std::string& what, const Settings& settings) {
  const Stopwatch timer;
  const bool stored = fs::exists(what);
  auto [loaded, listed] =
      stored ? GeneratedGraph{read_graph(what), {}} : generate(what, settings.seed);
  Subject subject(loaded);
  subject.load_ms = timer.ms();
  if (stored) listed = pick_sources(what, loaded);
  if (listed.empty()) throw InputError(what + " has no node with two edges to start from");
  for (std::size_t place = 0; place < source_count; ++place) {
    subject.sources.push_back(listed[place % listed.size()]);
  }

  const std::string file = fs::weakly_canonical(what).filename();
  subject.name = file.substr(0, file.find('.'));
  if (settings.directed) subject.name += "+directed";
  if (settings.real_weights) subject.name += "+real";
  if (settings.directed || settings.real_weights) {
    subject.graph = vary(loaded, {settings.directed, settings.real_weights});
  }
  return subject;
}

const Graph& Subject::labelled() {
  if (!labelled_) labelled_ = vary(graph, {.labelled = true});
  return *labelled_;
}

void Subject::export_to(const std::string& folder) const {
  const fs::path own = fs::path(folder) / name;
  fs::create_directories(own);
  const auto save = [&](const char* file, std::span<const u32> words) {
    write_text(own / file, {reinterpret_cast<const char*>(words.data()), words.size_bytes()});
  };
  const Adjacency& edges = graph.data()->edges;
  const auto fits = [](auto number) {
    return number >= 0 && number <= std::numeric_limits<u32>::max();
  };
  const auto [least, greatest] = graph.data()->weight_range;
  if (!fits(graph.edge_count()) || !std::visit(fits, least) || !std::visit(fits, greatest)) {
    throw InputError(name + " does not fit the peers' arrays of 32 bits");
  }
  save("offsets.u32", std::vector<u32>(edges.offsets.begin(), edges.offsets.end()));
  save("targets.u32", edges.neighbours);
  save("sources.u32", sources);
  if (graph.weight_kind() != WeightKind::integer) return;
  std::vector<u32> weights(edges.neighbours.size());
  with_weights(graph, [&](auto weight_of) {
    for (EdgeIndex arc = 0; arc < weights.size(); ++arc)
      weights[arc] = static_cast<u32>(weight_of(arc));
  });
  save("weights.u32", weights);
}

}  // namespace kleene::bench
