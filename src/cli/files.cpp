// kleene info and convert.
#include <fmt/core.h>

#include <array>

#include "jobs.hpp"
#include "kleene/error.hpp"
#include "session.hpp"

namespace kleene::cli {
namespace {

/// A name with a tab or a line end in it would otherwise pass for further fields or lines.
std::string on_one_line(const std::string& name) {
  return name.find_first_of("\t\n") == std::string::npos ? name : fmt::format("{:?}", name);
}

std::string describe_weights(const GraphInfo& info) {
  if (info.weights == WeightKind::none) return "none";
  if (!info.weight_fault.empty()) return "unusable: " + info.weight_fault;
  const auto text = [](auto value) { return fmt::format("{}", value); };
  return fmt::format("{}, {} to {}", info.weights == WeightKind::real ? "float" : "integer",
                     std::visit(text, info.min_weight), std::visit(text, info.max_weight));
}

}  // namespace

int describe_graph(Session& session) {
  constexpr std::array type_names{"integer", "float", "text"};
  const GraphInfo info = session.read_graph().info();
  std::string text = fmt::format("nodes\t{}\nedges\t{}\ndirected\t{}\nweights\t{}\nlabels\t{}\n",
                                 info.nodes, info.edges, info.undirected ? "no" : "yes",
                                 describe_weights(info), info.labels.size());
  for (const auto& [name, edges] : info.labels) {
    text += fmt::format("label\t{} ({} edges)\n", on_one_line(name), edges);
  }
  for (const auto& [name, type] : info.attributes) {
    text += fmt::format("column\t{} ({})\n", on_one_line(name),
                        type_names.at(static_cast<std::size_t>(type)));
  }
  write_text("-", printable(text));
  return exit_complete;
}

int convert_graph(Session& session) {
  const std::string& path = session.arguments().write.path;
  if (!path.ends_with(".kg")) {
    throw InputError(fmt::format("convert writes .kg files, and {} does not end in .kg", path));
  }
  save_graph(session.read_graph(), path);
  return exit_complete;
}

}  // namespace kleene::cli
