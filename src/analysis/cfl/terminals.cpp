#include "analysis/cfl/terminals.hpp"

#include <fmt/core.h>

#include <map>

#include "core/quoted.hpp"

namespace kleene::grammar {
namespace {

class Matcher {
 public:
  Matcher(const GrammarData& grammar, const GraphData& graph) : grammar_(grammar), graph_(graph) {
    terminals_.matches.resize(graph.labels.size());
    for (u32 label = 0; label < graph.labels.size(); ++label) labels_[graph.labels[label]] = label;
    for (const auto& symbol : grammar.symbols) {
      if (symbol.terminal()) names_[symbol.name] = symbol.indexed;
    }
  }

  Terminals run() && {
    for (u32 number = 0; number < grammar_.symbols.size(); ++number) {
      const auto& [name, indexed, rules] = grammar_.symbols[number];
      if (!rules.empty()) {
        if (!labels_.contains(name) || names_.contains(name)) continue;
        warn("{} has rules, so it does not match the label of that name; in quotes it would", name);
        continue;
      }
      const std::string stem = name.substr(0, name.size() - (indexed ? 2 : 0));
      const bool found =
          match(stem, indexed, 2 * number) ||
          (stem.ends_with("_r") && match(stem.substr(0, stem.size() - 2), indexed, 2 * number + 1));
      if (found) continue;
      warn("the terminal {} is not a label of the graph, and matches nothing", name);
      if (indexed && labels_.contains(stem)) {
        terminals_.warnings.back() +=
            fmt::format("; edges labelled {} need a column named index", in_quotes(stem));
      } else if (name.find_first_of("()[]*+?;") != std::string::npos) {
        terminals_.warnings.back() +=
            "; rules have no brackets, repeats or semicolons: write a* as A -> a A | eps";
      }
    }
    return std::move(terminals_);
  }

 private:
  void warn(std::string_view message, std::string_view name) {
    terminals_.warnings.push_back(fmt::format(fmt::runtime(message), in_quotes(name)));
  }

  bool match_label(const std::string& name, u32 letter) {
    const auto found = labels_.find(name);
    if (found != labels_.end()) terminals_.matches[found->second].push_back({letter});
    return found != labels_.end();
  }

  bool match(const std::string& stem, bool indexed, u32 letter) {
    if (!indexed) return match_label(stem, letter);
    // An edge of these without an index is reported once one is needed.
    bool found = match_label(stem + "_i", letter);
    const bool has_column = graph_.find_attribute("index") != nullptr;
    if (has_column) found |= match_label(stem, letter);
    // Beside such edges, `call_indirect` is more likely a label of its own than an index.
    const bool numbers_only = has_column && found;
    const std::string prefix = stem + "_";
    for (auto at = labels_.upper_bound(prefix);
         at != labels_.end() && at->first.starts_with(prefix); ++at) {
      const auto& [name, label] = *at;
      const bool number = name.find_first_not_of("0123456789", prefix.size()) == std::string::npos;
      if (claimed(name, prefix.size()) || (numbers_only && !number)) continue;
      terminals_.matches[label].push_back({letter, name.substr(prefix.size())});
      found = true;
    }
    return found;
  }

  /// `load_r_7` is not `load_i` with the index `r_7` if the grammar has `load_r_i`, or `load_r_7`.
  bool claimed(const std::string& label, std::size_t from) const {
    if (names_.contains(label) || label.substr(from) == "i") return true;
    for (std::size_t at = from; (at = label.find('_', at)) != std::string::npos;) {
      const auto longer = names_.find(label.substr(0, ++at) + "i");
      if (longer != names_.end() && longer->second) return true;
    }
    return false;
  }

  const GrammarData& grammar_;
  const GraphData& graph_;
  std::map<std::string, LabelId> labels_;
  /// The terminals, and whether each is indexed.
  std::map<std::string, bool> names_;
  Terminals terminals_;
};

}  // namespace

Terminals match_terminals(const GrammarData& grammar, const GraphData& graph) {
  return Matcher(grammar, graph).run();
}

}  // namespace kleene::grammar
