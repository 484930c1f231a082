#include "language/pattern.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "kleene/error.hpp"

namespace kleene {
namespace {

constexpr std::string_view blanks = " \t\r\n";
constexpr std::string_view label_ends = " \t\r\n/|*+?^!(){}<>,";

using Kind = Pattern::Kind;

Pattern combine(Kind kind, std::vector<Pattern> parts) {
  if (parts.size() == 1) return std::move(parts.front());
  return {.kind = kind, .parts = std::move(parts)};
}

/// Recursive descent. `against` is set inside an odd number of `^`.
class Parser {
 public:
  explicit Parser(const Source& source) : source_(source), text_(source.text) {}

  Pattern parse() {
    Pattern pattern = choice(false);
    if (at_ < text_.size()) {
      source_.fail(at_, text_[at_] == ')' ? "this ')' closes nothing"
                                          : "expected '/', '|' or the end of the pattern");
    }
    return pattern;
  }

 private:
  Pattern choice(bool against) {
    std::vector<Pattern> parts;
    do {
      parts.push_back(sequence(against));
    } while (accept('|'));
    return combine(Kind::choice, std::move(parts));
  }

  Pattern sequence(bool against) {
    std::vector<Pattern> parts;
    do {
      parts.push_back(element(against));
    } while (accept('/'));
    if (against) std::ranges::reverse(parts);
    return combine(Kind::sequence, std::move(parts));
  }

  Pattern element(bool against) {
    Pattern part = primary(against != accept('^'));
    Pattern repeat{.kind = Kind::repeat, .most = Pattern::unbounded};
    if (accept('+')) {
      repeat.least = 1;
    } else if (accept('?')) {
      repeat.most = 1;
    } else if (accept('{')) {
      bounds(repeat);
    } else if (!accept('*')) {
      return part;
    }
    repeat.parts.push_back(std::move(part));
    return repeat;
  }

  void bounds(Pattern& repeat) {
    const std::size_t brace = at_ - 1;
    repeat.least = count();
    if (!accept(',')) {
      repeat.most = repeat.least;
    } else if (!sees('}')) {
      repeat.most = count();
    }
    expect('}', "expected '}'");
    if (repeat.most < repeat.least) source_.fail(brace, "the lower bound is above the upper");
  }

  unsigned count() {
    skip_blanks();
    unsigned number = 0;
    const auto [end, error] =
        std::from_chars(text_.data() + at_, text_.data() + text_.size(), number);
    if (error == std::errc::invalid_argument) source_.fail(at_, "expected a number");
    if (error != std::errc{} || number > max_pattern_steps) {
      source_.fail(at_, fmt::format("a repeat may be at most {}; a limit bounds longer walks",
                                    max_pattern_steps));
    }
    at_ = static_cast<std::size_t>(end - text_.data());
    return number;
  }

  Pattern primary(bool against) {
    if (accept('.')) return {.negated = true, .against = against};
    if (accept('!')) return negated_set(against);
    if (!accept('(')) return {.labels = {label("a label, '.', '!' or '('")}, .against = against};
    if (++depth_ > max_pattern_depth) {
      source_.fail(at_ - 1, fmt::format("parentheses may nest at most {} deep", max_pattern_depth));
    }
    Pattern inner = choice(against);
    expect(')', "expected '/', '|' or ')'");
    --depth_;
    return inner;
  }

  /// As in SPARQL, the set walks an edge backwards only if it bars some `^label`, and forwards
  /// unless it bars nothing else.
  Pattern negated_set(bool against) {
    Pattern plain{.negated = true, .against = against};
    Pattern inverse{.negated = true, .against = !against};
    const auto barred = [&] {
      Pattern& step = accept('^') ? inverse : plain;
      step.labels.push_back(label("a label"));
    };
    if (!accept('(')) {
      barred();
    } else if (!accept(')')) {
      do {
        barred();
      } while (accept('|'));
      expect(')', "expected '|' or ')'");
    }
    if (inverse.labels.empty()) return plain;
    if (plain.labels.empty()) return inverse;
    return {.kind = Kind::choice, .parts = {plain, inverse}};
  }

  Pattern::Label label(std::string_view expected) {
    if (accept('<')) return quoted_label();
    const std::size_t begin = at_;
    at_ = std::min(text_.find_first_of(label_ends, begin), text_.size());
    if (at_ == begin || text_[begin] == '.') {
      source_.fail(begin, fmt::format("expected {}", expected));
    }
    return {std::string(text_.substr(begin, at_ - begin)), begin};
  }

  Pattern::Label quoted_label() {
    Pattern::Label quoted{"", at_ - 1};
    for (; at_ < text_.size() && text_[at_] != '>'; ++at_) {
      const std::string_view pair = text_.substr(at_, 2);
      if (pair == R"(\>)" || pair == R"(\\)") ++at_;
      quoted.name += text_[at_];
    }
    if (!accept('>')) source_.fail(quoted.offset, "this '<' has no '>'");
    return quoted;
  }

  void skip_blanks() { at_ = std::min(text_.find_first_not_of(blanks, at_), text_.size()); }

  bool sees(char token) {
    skip_blanks();
    return at_ < text_.size() && text_[at_] == token;
  }

  bool accept(char token) {
    if (!sees(token)) return false;
    ++at_;
    return true;
  }

  void expect(char token, std::string_view message) {
    if (!accept(token)) source_.fail(at_, message);
  }

  Source source_;
  std::string_view text_;
  std::size_t at_ = 0;
  unsigned depth_ = 0;
};

}  // namespace

Pattern parse_pattern(const Source& source) {
  if (source.text.size() > max_pattern_bytes) {
    throw InputError(fmt::format("the pattern has {} bytes, and the limit is {}",
                                 source.text.size(), max_pattern_bytes));
  }
  return Parser(source).parse();
}

}  // namespace kleene
