#include "language/rules/params.hpp"

#include <fmt/core.h>

#include "core/quoted.hpp"
#include "kleene/error.hpp"
#include "language/rules/tokens.hpp"
#include "portable/rules.hpp"

namespace kleene::rules {
namespace {

i64 word_for(const Program& program, const Param& param, Number number) {
  const auto* integer = std::get_if<i64>(&number);
  const Literal literal = integer != nullptr
                              ? Literal{ValueType::integer, *integer}
                              : Literal{ValueType::real, word_of(std::get<double>(number))};
  const auto word = literal_as(literal, param.type);
  if (word && (integer != nullptr || !is_nan(*word))) return *word;
  const std::string given = std::visit([](auto value) { return fmt::format("{}", value); }, number);
  program.source.fail(param.offset,
                      fmt::format("this param takes {}, but was given the {} {}",
                                  spelling(param.type), spelling(literal.type), given));
}

}  // namespace

std::vector<i64> param_words(const Program& program, const Params& shared, const Params& own) {
  std::vector<std::optional<i64>> given(program.params.size());
  for (const Params* params : {&shared, &own}) {
    for (const auto& [name, number] : *params) {
      const auto found = find_named(program.params, name);
      if (!found) {
        throw InputError(fmt::format("unknown param {}: the rules declare {}", in_quotes(name),
                                     list_names(program.params)));
      }
      given[*found] = word_for(program, program.params[*found], number);
    }
  }
  std::vector<i64> words;
  for (const Param& param : program.params) {
    const auto word = given[words.size()] ? given[words.size()] : param.fallback;
    if (!word)
      program.source.fail(
          param.offset,
          fmt::format("no value: give one, as with --param {}=1, or a default", param.name));
    words.push_back(*word);
  }
  return words;
}

}  // namespace kleene::rules
