#include "kleene/rules.hpp"

#include <fmt/core.h>

#include "core/quoted.hpp"
#include "kleene/error.hpp"
#include "language/rules/compile.hpp"
#include "language/rules/parse.hpp"
#include "language/rules/tokens.hpp"

namespace kleene {

Rules::Rules(std::string text, std::string name) {
  auto parsed = std::make_shared<RulesData::Parsed>();
  parsed->name = std::move(name);
  parsed->text = std::move(text);
  parsed->program = rules::parse({parsed->name, parsed->text});
  data_ = std::make_shared<RulesData>(RulesData{std::move(parsed)});
}

Rules Rules::with_nodes(std::vector<Column> columns) const {
  Rules copy = *this;
  copy.data_ = std::make_shared<RulesData>(RulesData{data_->parsed, std::move(columns)});
  return copy;
}

std::span<const StateInfo> Rules::states() const { return data_->parsed->program.states; }
bool Rules::is_scalar() const { return data_->parsed->program.is_scalar(); }

Number parse_param(std::string_view text) {
  const auto literal = rules::parse_literal(text);
  if (!literal) {
    throw InputError(fmt::format("{} is no value for a param: write -3, 2.5, inf, true or 0xff",
                                 in_quotes(text)));
  }
  if (literal->type == ValueType::real) return rules::real(literal->word);
  return literal->word;
}

}  // namespace kleene
