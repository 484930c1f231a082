#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>

#include "core/lower_case.hpp"
#include "io/blocks.hpp"
#include "io/entries.hpp"
#include "io/formats.hpp"
#include "io/words.hpp"

namespace kleene {
namespace {

std::string one_of(Words& banner, std::initializer_list<std::string_view> choices,
                   std::string_view expected) {
  const Words before = banner;
  std::string word = lower_case(banner.word());
  if (std::ranges::find(choices, word) == choices.end()) before.fail_expected(expected);
  return word;
}

/// Fills in what the banner says, and returns whether the matrix is a dense array.
bool read_banner(TextInput& input, EntryFormat& format) {
  const Block line = input.peek_line([](std::string_view text) { return trimmed(text).empty(); });
  if (!starts_as_matrix_market(line.text)) {
    line.fail(line.begin(),
              "the Matrix Market banner is missing, so the matrix could be general or symmetric: "
              "add a first "
              "line such as \"%%MatrixMarket matrix coordinate real general\"");
  }
  Words banner(line);
  if (banner.word().ends_with('%')) banner.word();
  one_of(banner, {"matrix"}, "\"matrix\"");
  const bool is_array = one_of(banner, {"coordinate", "array"}, "coordinate or array") == "array";
  const std::string field =
      one_of(banner, {"real", "double", "integer", "unsigned-integer", "pattern", "complex"},
             "real, integer or pattern");
  if (field == "complex") banner.fail("a complex matrix is not a graph: weights are real");
  if (is_array && field == "pattern") banner.fail("an array has values, so it cannot be a pattern");
  const std::string symmetry =
      one_of(banner, {"general", "symmetric", "hermitian", "skew-symmetric"},
             "general, symmetric or skew-symmetric");
  format.weighted = field != "pattern";
  format.weight_rules.real = field == "real" || field == "double";
  format.weight_rules.negated = symmetry == "skew-symmetric";
  if (symmetry != "general") {
    format.mirror = format.weight_rules.negated ? Mirror::negated_weight : Mirror::same_weight;
  }
  return is_array;
}

void read_size(TextInput& input, bool is_array, EntryFormat& format) {
  const Block line = input.peek_line(is_blank_or_comment);
  if (line.text.empty()) input.fail("the file ends before the size of the matrix");
  Words size(line);
  format.nodes = size.node_count();
  const u64 columns = size.natural("the number of columns");
  if (columns != format.nodes) {
    size.fail(fmt::format("a rectangular matrix is not a graph: it has {} rows and {} columns",
                          format.nodes, columns));
  }
  if (!is_array) {
    format.entries = size.natural("the number of entries");
  } else if (format.mirror == Mirror::none) {
    format.entries = columns * columns;
  } else {
    format.entries =
        columns * (columns + 1) / 2 - (format.mirror == Mirror::negated_weight ? columns : 0);
  }
  size.finish_line();
  input.skip_to(line.end());
}

/// The values run down each column in turn; with symmetry, from the diagonal or just below it.
Graph read_array(TextInput& input, const EntryFormat& format, unsigned threads) {
  const auto first_row = [&](u64 column) -> u64 {
    return format.mirror == Mirror::none
               ? 0
               : column + (format.mirror == Mirror::negated_weight ? 1 : 0);
  };
  GrowingArray<NodeId> sources;
  GrowingArray<NodeId> targets;
  GrowingArray<u64> data_rows;
  WeightCollector weights;
  u64 values = 0;
  u64 column = 0;
  u64 row = first_row(0);
  for_each_block(input, {}, [&](const Block& block) {
    WeightBatch batch(format.weight_rules);
    for (Words line(block); !line.at_block_end();) {
      if (line.at_line_end() || starts_comment(line.peek())) {
        line.skip_line();
        continue;
      }
      if (values == format.entries)
        line.fail(fmt::format("the header promises only {} values", values));
      const ParsedNumber number = parse_number(Words(line).word());
      if (number.kind != ParsedNumber::none && number.as_real == 0) {
        line.word();
      } else {
        line.weight(batch);
        sources.push_back(static_cast<NodeId>(row));
        targets.push_back(static_cast<NodeId>(column));
        data_rows.push_back(values);
      }
      ++values;
      if (++row == format.nodes) row = first_row(++column);
    }
    weights.append(batch);
  });
  check_count(input, values, format.entries, "values");

  EdgeTable table;
  table.ids = Names(format.nodes, Names::Numbered{1});
  table.sources = sources.finish();
  table.targets = targets.finish();
  table.data_rows = data_rows.finish();
  table.mirror = format.mirror;
  weights.finish(table);
  return build_graph(std::move(table), threads);
}

}  // namespace

bool starts_as_matrix_market(std::string_view text) {
  constexpr std::string_view name = "matrixmarket";
  text = trimmed(text);
  const std::size_t start = std::min(text.find_first_not_of("% "), text.size());
  return start > 0 && lower_case(text.substr(start, name.size())) == name;
}

Graph read_matrix_market(TextInput& input, unsigned threads) {
  EntryFormat format;
  const bool is_array = read_banner(input, format);
  read_size(input, is_array, format);
  return is_array ? read_array(input, format, threads) : read_entries(input, format, threads);
}

}  // namespace kleene
