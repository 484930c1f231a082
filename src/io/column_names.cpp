#include "io/column_names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "core/lower_case.hpp"
#include "core/quoted.hpp"
#include "io/rows.hpp"
#include "kleene/table.hpp"

namespace kleene {
namespace {

/// A known name. Where a header has several of a kind, the lowest rank wins.
struct Word {
  std::string_view text;
  int rank;
};

struct Pair {
  std::string_view source;
  std::string_view target;
  int rank;
};

constexpr auto pairs = std::to_array<Pair>({
    {"source", "target", 0},
    {"src", "dst", 0},
    {"from", "to", 0},
    {"source", "dst", 1},
    {"source", "to", 1},
    {"src", "target", 1},
    {"src", "to", 1},
    {"from", "target", 1},
    {"from", "dst", 1},
    {"caller", "callee", 2},
    {"parent", "child", 2},
    {"source", "destination", 3},
    {"source", "dest", 3},
    {"src", "dest", 3},
    {"origin", "destination", 3},
    {"origin", "dest", 3},
    {"subject", "object", 3},
    {"predecessor", "successor", 3},
    {"sender", "receiver", 3},
    {"sender", "recipient", 3},
    {"package", "dependency", 3},
    {"dependent", "dependency", 3},
    {"citing", "cited", 3},
    {"node1", "node2", 3},
    {":start_id", ":end_id", 3},
});
constexpr auto weight_words =
    std::to_array<Word>({{"weight", 0}, {"cost", 1}, {"length", 1}, {"distance", 2}});
constexpr auto label_words = std::to_array<Word>(
    {{"label", 0}, {"type", 1}, {":type", 1}, {"kind", 2}, {"relation", 3}, {"predicate", 4}});
constexpr auto index_words = std::to_array<Word>({{"index", 0}});

/// In lower case, and without a unit: "Length (m)" is "length".
std::string plain_word(std::string_view name) {
  if (name.ends_with(')') || name.ends_with(']')) name = name.substr(0, name.find_first_of("(["));
  return lower_case(trimmed(name));
}

/// "source_id" is "source", and "fromnodeid" is "from".
std::string without_suffix(std::string word) {
  for (const std::string_view suffix : {"id", "_", " ", "node", "_", " "}) {
    if (word.ends_with(suffix)) word.resize(word.size() - suffix.size());
  }
  return word;
}

std::vector<EdgeRoles::Ends> best_pairs(const std::vector<std::string>& words) {
  std::vector<EdgeRoles::Ends> found;
  int rank = 0;
  for (const Pair& pair : pairs) {
    if (!found.empty() && pair.rank > rank) break;
    const auto source = std::ranges::find(words, pair.source);
    if (source == words.end()) continue;
    const auto target = std::ranges::find(words, pair.target);
    if (target == words.end()) continue;
    rank = pair.rank;
    found.push_back({static_cast<std::size_t>(source - words.begin()),
                     static_cast<std::size_t>(target - words.begin())});
    if (std::ranges::count(words, pair.source) + std::ranges::count(words, pair.target) > 2) {
      found.push_back(found.back());
    }
  }
  return found;
}

std::vector<std::size_t> best_columns(std::span<const std::string> names,
                                      std::span<const Word> words) {
  std::vector<std::size_t> found;
  int rank = 0;
  for (std::size_t column = 0; column < names.size(); ++column) {
    const auto word = std::ranges::find(words, plain_word(names[column]), &Word::text);
    if (word == words.end() || (!found.empty() && word->rank > rank)) continue;
    if (word->rank < rank) found.clear();
    rank = word->rank;
    found.push_back(column);
  }
  return found;
}

}  // namespace

std::size_t EdgeRoles::required_width() const {
  return 1 + std::max({ends.source, ends.target, weight ? weight->column : 0, label.value_or(0)});
}

std::vector<EdgeRoles::Ends> find_ends(std::span<const std::string> names) {
  std::vector<std::string> words(names.size());
  std::ranges::transform(names, words.begin(), plain_word);
  if (auto found = best_pairs(words); !found.empty()) return found;
  std::ranges::transform(words, words.begin(), without_suffix);
  return best_pairs(words);
}

bool has_role(const std::string& name) {
  const std::span<const std::string> names(&name, 1);
  return !best_columns(names, weight_words).empty() || !best_columns(names, label_words).empty() ||
         !best_columns(names, index_words).empty();
}

EdgeRoles assign_roles(std::span<const std::string> names, EdgeRoles::Ends ends) {
  EdgeRoles roles{.ends = ends, .width = names.size()};
  if (const auto weights = best_columns(names, weight_words); weights.size() == 1) {
    roles.weight = {weights[0], names[weights[0]]};
  } else if (weights.size() > 1) {
    roles.weight_doubt = fmt::format(
        "the columns {} and {} could both be the weight: call one \"weight\", in the header or "
        "with --columns",
        in_quotes(names[weights[0]]), in_quotes(names[weights[1]]));
  }
  if (const auto labels = best_columns(names, label_words); !labels.empty())
    roles.label = labels[0];

  std::map<std::string, int> uses;
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (names[column].empty() || names[column] == "_" || column == ends.source ||
        column == ends.target || column == roles.label ||
        (roles.weight && column == roles.weight->column)) {
      continue;
    }
    const std::string name = plain_word(names[column]) == "index" ? "index" : names[column];
    const int use = ++uses[name];
    roles.attributes.push_back({column, use == 1 ? name : fmt::format("{}_{}", name, use)});
  }
  return roles;
}

std::optional<ColumnRoles> find_roles(std::span<const std::string> names,
                                      std::optional<std::pair<std::size_t, std::size_t>> ends) {
  const auto found =
      ends ? std::vector{EdgeRoles::Ends{ends->first, ends->second}} : find_ends(names);
  if (found.size() != 1) return std::nullopt;
  const EdgeRoles all = assign_roles(names, found[0]);
  ColumnRoles roles{all.ends.source, all.ends.target, {}, all.label, {}, all.weight_doubt};
  if (all.weight) roles.weight = all.weight->column;
  for (const auto& [column, name] : all.attributes) roles.attributes.emplace_back(name, column);
  return roles;
}

}  // namespace kleene
