#include <fmt/core.h>

#include <limits>
#include <nlohmann/json.hpp>
#include <set>

#include "core/quoted.hpp"
#include "io/blocks.hpp"
#include "io/rows.hpp"
#include "kleene/error.hpp"
#include "kleene/read.hpp"

namespace kleene {
namespace {

using Json = nlohmann::json;

[[noreturn]] void fail_type(std::string_view key, std::string_view expected, const Json& found) {
  throw InputError(fmt::format("\"{}\" takes {}, found {}", key, expected,
                               found.is_structured() ? fmt::format("an {}", found.type_name())
                                                     : found.dump().substr(0, 80)));
}

/// Refuses what a plain parse would pass over in silence: a repeated key, and needless depth.
Json parse_object(std::string_view line) {
  constexpr int max_depth = 4;
  std::set<std::pair<int, std::string>> keys;
  const auto watch = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > max_depth) throw InputError("lists are nested more deeply than any query needs");
    if (event == Json::parse_event_t::key && !keys.emplace(depth, parsed).second) {
      throw InputError(fmt::format("{} is given twice", in_quotes(parsed.get<std::string>())));
    }
    return true;
  };
  constexpr std::string_view expected =
      "expected one JSON object a line, such as {\"from\": [\"a\"]}";
  try {
    Json object = Json::parse(line, watch, true, true);
    if (!object.is_object())
      throw InputError(fmt::format("{}, found {}", expected, in_quotes(line)));
    return object;
  } catch (const Json::parse_error& error) {
    throw InputError(fmt::format("{}, but {} is not valid JSON at byte {}", expected,
                                 in_quotes(line), error.byte));
  } catch (const Json::out_of_range&) {
    throw InputError("a number is too large");
  }
}

/// An integer stands for its digits. A float does not: they may have been lost.
std::string text_of(std::string_view key, const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (!value.is_number_integer()) fail_type(key, "strings or integers", value);
  return value.dump();
}

Number number_of(std::string_view key, const Json& value) {
  if (!value.is_number()) fail_type(key, "a number", value);
  const bool too_large =
      value.is_number_unsigned() && value.get<u64>() > u64{std::numeric_limits<i64>::max()};
  if (value.is_number_float() || too_large) return value.get<double>();
  return value.get<i64>();
}

/// What JSON cannot spell, such as `inf` or `0xff`, is written as a string.
Params params_of(const Json& object) {
  if (!object.is_object()) fail_type("params", R"(an object, such as {"budget": 3})", object);
  Params params;
  for (const auto& item : object.items()) {
    const Json& value = item.value();
    if (value.is_string()) {
      params[item.key()] = parse_param(value.get<std::string>());
    } else if (value.is_boolean()) {
      params[item.key()] = i64{value.get<bool>()};
    } else if (!value.is_null()) {
      params[item.key()] = number_of("params", value);
    }
  }
  return params;
}

class QueryWorker final : public BlockWorker {
 public:
  QueryWorker(const Graph& graph, std::vector<Query>& all) : graph_(graph), all_(all) {}

  void parse(const Block& block) override {
    found_.clear();
    for_each_line(block, [&](const Block& line) {
      const std::string_view text = trimmed(line.text);
      if (is_blank_or_comment(text) || text.starts_with("//")) return;
      try {
        const Json object = parse_object(text);
        Found& next = found_.emplace_back();
        for (const auto& item : object.items()) {
          if (item.value().is_null()) continue;
          set(next.query, item.key(), item.value());
          next.named |= item.key() == "name";
        }
      } catch (const InputError& error) {
        line.fail(line.begin(), error.what());
      }
    });
  }

  void merge(const Block& /*block*/) override {
    for (auto& [query, named] : found_) {
      if (!named) query.name = std::to_string(all_.size());
      all_.push_back(std::move(query));
    }
  }

 private:
  struct Found {
    Query query;
    bool named = false;
  };

  void set(Query& query, const std::string& key, const Json& value) const {
    Restrictions& restrictions = query.restrictions;
    if (key == "name") {
      query.name = text_of(key, value);
    } else if (key == "from") {
      query.from = look_up(key, value, &Graph::node);
      // It would be taken for a line that leaves its sources to the options.
      if (query.from.empty())
        throw InputError(R"("from" is empty: give it a node, or leave it out)");
    } else if (key == "to") {
      restrictions.to = look_up(key, value, &Graph::node);
    } else if (key == "avoid") {
      restrictions.avoid = look_up(key, value, &Graph::node);
    } else if (key == "labels") {
      restrictions.labels = look_up(key, value, &Graph::label);
    } else if (key == "cut") {
      restrictions.cut = cuts(value);
    } else if (key == "limit") {
      restrictions.limit = number_of(key, value);
    } else if (key == "params") {
      query.params = params_of(value);
    } else if (key == "pattern") {
      if (!value.is_string()) fail_type(key, "a string", value);
      restrictions.pattern = value.get<std::string>();
    } else {
      throw InputError(
          fmt::format("unknown key {}: a query has name, from, to, labels, avoid, cut, limit, "
                      "pattern and params",
                      in_quotes(key)));
    }
  }

  /// A list of names, or one alone.
  std::vector<u32> look_up(std::string_view key, const Json& value,
                           u32 (Graph::*find)(std::string_view) const) const {
    if (!value.is_array()) return {(graph_.*find)(text_of(key, value))};
    std::vector<u32> numbers;
    for (const Json& item : value) numbers.push_back((graph_.*find)(text_of(key, item)));
    return numbers;
  }

  std::vector<Cut> cuts(const Json& value) const {
    constexpr std::string_view expected = "a list of edges, each [src, dst] or [src, dst, label]";
    if (!value.is_array()) fail_type("cut", expected, value);
    std::vector<Cut> edges;
    for (const Json& edge : value) {
      if (!edge.is_array() || edge.size() < 2 || edge.size() > 3) fail_type("cut", expected, edge);
      Cut cut{graph_.node(text_of("cut", edge[0])), graph_.node(text_of("cut", edge[1]))};
      if (edge.size() == 3) cut.label = graph_.label(text_of("cut", edge[2]));
      edges.push_back(cut);
    }
    return edges;
  }

  const Graph& graph_;
  std::vector<Query>& all_;
  std::vector<Found> found_;
};

}  // namespace

std::vector<Query> read_queries(const std::string& path, const Graph& graph) {
  std::vector<Query> queries;
  TextInput input(path);
  read_blocks(input, {}, 0, [&] { return std::make_unique<QueryWorker>(graph, queries); });
  return queries;
}

}  // namespace kleene
