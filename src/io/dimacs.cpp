// The `.gr` files: a problem line `p KIND NODES EDGES`, whose kind says what the other lines are.
#include "core/lower_case.hpp"
#include "io/entries.hpp"
#include "io/formats.hpp"
#include "io/table_sample.hpp"
#include "io/words.hpp"

namespace kleene {
namespace {

bool is_skipped(std::string_view line) {
  return is_blank_or_comment(line) || trimmed(line).starts_with('c');
}

}  // namespace

bool starts_as_dimacs(std::string_view text) {
  for (Words line(Block{text, {}}); !line.at_block_end(); line.skip_line()) {
    if (starts_comment(line.peek())) continue;
    const std::string_view first = line.word();
    if (first.empty() || first == "c") continue;
    return first == "p" && !line.word().empty() && is_integer(line.word()) &&
           is_integer(line.word()) && line.at_line_end();
  }
  return false;
}

Graph read_dimacs(TextInput& input, unsigned threads) {
  const Block line = input.peek_line(is_skipped);
  if (line.text.empty())
    input.fail("the file ends before its problem line, such as \"p sp 10 20\"");
  Words problem(line);
  if (problem.word() != "p") Words(line).fail_expected("a problem line, such as \"p sp 10 20\"");
  const std::string kind = lower_case(problem.word());
  EntryFormat format{.comment = 'c'};
  if (kind == "sp") {
    format.tag = 'a';
    format.weighted = true;
  } else {
    format.tag = kind == "edge" || kind == "col" ? 'e' : '\0';
    format.mirror = Mirror::same_weight;
  }
  format.nodes = problem.node_count();
  format.entries = problem.natural("the number of edges");
  problem.finish_line();
  input.skip_to(line.end());
  return read_entries(input, format, threads);
}

}  // namespace kleene
