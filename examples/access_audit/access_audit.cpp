// Ranks candidate fixes to an access graph by how many users each one locks out of the secrets.
#include <fmt/core.h>

#include <algorithm>
#include <kleene/engine.hpp>
#include <kleene/error.hpp>
#include <kleene/read.hpp>
#include <map>
#include <numeric>
#include <random>
#include <tuple>

namespace {

using kleene::NodeId;

/// Users are members of nested groups, groups administer hosts, and hosts hold secrets and the
/// sessions of other users.
kleene::Graph sample_company() {
  std::vector<std::string> ids;
  const auto add_nodes = [&](const char* kind, NodeId count) {
    for (NodeId number = 0; number < count; ++number)
      ids.push_back(fmt::format("{}:{}", kind, number));
    return std::pair(static_cast<NodeId>(ids.size()) - count, count);
  };
  const auto users = add_nodes("user", 20000);
  const auto groups = add_nodes("group", 2000);
  const auto hosts = add_nodes("host", 5000);
  const auto secrets = add_nodes("secret", 10);

  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp): the same company on every run
  std::vector<std::string> names;
  std::vector<NodeId> sources;
  std::vector<NodeId> targets;
  std::vector<kleene::LabelId> labels;
  const auto add_edges = [&](auto from, const char* label, auto to, int count) {
    for (int edge = 0; edge < count; ++edge) {
      sources.push_back(from.first + random() % from.second);
      targets.push_back(to.first + random() % to.second);
      labels.push_back(names.size());
    }
    names.emplace_back(label);
  };
  add_edges(users, "member_of", groups, 30000);
  add_edges(groups, "nested_in", groups, 800);
  add_edges(groups, "admin_of", hosts, 3000);
  add_edges(hosts, "session_of", users, 1300);
  add_edges(hosts, "holds", secrets, 40);
  return kleene::Graph::from_edges(
      {static_cast<NodeId>(ids.size()), sources, targets, {}, labels, names, ids});
}

std::vector<NodeId> nodes_of_kind(const kleene::Graph& graph, std::string_view prefix) {
  std::vector<NodeId> nodes;
  for (NodeId node = 0; node < graph.node_count(); ++node) {
    if (graph.id(node).starts_with(prefix)) nodes.push_back(node);
  }
  return nodes;
}

/// A cut can lock a user out only if it lies on that user's path, so the busiest edges are tried.
std::vector<kleene::Cut> busiest_edges(const std::vector<kleene::Witness>& paths,
                                       std::size_t most) {
  std::map<std::tuple<NodeId, NodeId, kleene::LabelId>, std::size_t> uses;
  for (const kleene::Witness& path : paths) {
    for (std::size_t at = 0; at < path.labels.size(); ++at) {
      ++uses[{path.nodes[at + 1], path.nodes[at], path.labels[at]}];
    }
  }
  std::vector<kleene::Cut> cuts;
  for (const auto& [edge, count] : uses) cuts.push_back({get<0>(edge), get<1>(edge), get<2>(edge)});
  std::ranges::stable_sort(cuts, std::greater(), [&](const kleene::Cut& cut) {
    return uses[{cut.src, cut.dst, cut.label.value_or(0)}];
  });
  cuts.resize(std::min(cuts.size(), most));
  return cuts;
}

void audit(const kleene::Graph& graph) {
  kleene::Engine engine;
  const std::vector<NodeId> secrets = nodes_of_kind(graph, "secret:");
  kleene::Request request{.queries = {{.from = secrets}},
                          .restrictions = {.to = nodes_of_kind(graph, "user:")},
                          .direction = kleene::Direction::reverse,
                          .paths = true};
  const kleene::Answer today = engine.run(graph, request);
  const std::vector<kleene::Cut> fixes = busiest_edges(today.paths, 1000);

  // Every what-if is a query with a cut of its own, and together they are one batch.
  request.queries.clear();
  for (const kleene::Cut& fix : fixes) {
    request.queries.push_back({.from = secrets, .restrictions = {.cut = std::vector{fix}}});
  }
  request.paths = false;
  request.output = kleene::Output::summary;
  const std::vector<kleene::Summary> after = engine.run(graph, request).summaries;

  std::vector<std::size_t> ranking(fixes.size());
  std::iota(ranking.begin(), ranking.end(), 0);
  std::ranges::stable_sort(ranking, {}, [&](std::size_t fix) { return after[fix].reached; });
  ranking.resize(std::min<std::size_t>(ranking.size(), 5));
  fmt::print("{} users can reach a secret. The best of {} fixes:\n", today.nodes.size(),
             fixes.size());
  for (const std::size_t fix : ranking) {
    fmt::print("{:6} fewer without {} {} {}\n", today.nodes.size() - after[fix].reached,
               graph.id(fixes[fix].src), graph.label_name(fixes[fix].label.value_or(0)),
               graph.id(fixes[fix].dst));
  }
}

}  // namespace

int main(int argc, char** argv) try {
  audit(argc > 1 ? kleene::read_graph(argv[1]) : sample_company());
} catch (const kleene::Error& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
