// Context-free reachability: which nodes are joined by a walk whose labels a grammar derives.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "kleene/engine.hpp"

namespace kleene {

struct GrammarData;

/// An immutable grammar, as docs/grammars.md describes it. It belongs to no graph.
class Grammar {
 public:
  /// Both throw an `InputError` that gives the name, line and column of a fault.
  static Grammar parse(std::string_view text, std::string_view name = "grammar");
  static Grammar read(const std::string& path);

  /// What is probably a mistake on this graph, such as a terminal that matches no label.
  std::vector<std::string> warnings(const Graph& graph) const;

  /// Opaque outside the library.
  const GrammarData& data() const { return *data_; }

 private:
  explicit Grammar(std::shared_ptr<const GrammarData> data) : data_(std::move(data)) {}

  std::shared_ptr<const GrammarData> data_;
};

/// A witness of more edges than this is refused.
inline constexpr std::size_t max_cfl_witness_edges = 1'000'000;

/// Answers a reach request, counting only the walks whose labels `grammar` derives. It takes every
/// restriction but `limit` and `pattern`. A witness is such a walk, though not always the shortest.
Report cfl(Engine& engine, const Graph& graph, const Grammar& grammar, const Request& request,
           Sink& sink, Control* control = nullptr);

/// Collects the answer in memory.
Answer cfl(Engine& engine, const Graph& graph, const Grammar& grammar, const Request& request,
           Control* control = nullptr);

}  // namespace kleene
