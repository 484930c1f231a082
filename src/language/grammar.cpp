#include "language/grammar.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <span>
#include <utility>

#include "core/quoted.hpp"

namespace kleene {
namespace {

using namespace std::string_view_literals;

constexpr std::array arrows = {"->"sv, "::="sv, "→"sv};
constexpr std::array empty_words = {"eps"sv, "epsilon"sv, "ε"sv};
constexpr std::string_view blanks = " \t\r\v\f";

struct Word {
  enum class Kind { name, label, empty, arrow, bar };

  Kind kind = Kind::name;
  std::string_view text{};
  std::size_t offset = 0;
  bool bare = true;
  bool backward = false;
};

using Kind = Word::Kind;
using Line = std::span<const Word>;

class Scanner {
 public:
  explicit Scanner(const Source& source) : source_(source), text_(source.text) {
    if (text_.starts_with("\xef\xbb\xbf")) at_ = 3;
  }

  /// Those that have words.
  std::vector<std::vector<Word>> lines() {
    std::vector<std::vector<Word>> lines;
    std::size_t count = 0;
    for (bool fresh = true; (at_ = text_.find_first_not_of(blanks, at_)) < text_.size();) {
      if (text_[at_] == '\n' || text_[at_] == '#') {
        at_ = std::min(text_.find('\n', at_), text_.size()) + 1;
        fresh = true;
        continue;
      }
      if (++count > max_grammar_words) {
        source_.fail(at_, fmt::format("a grammar may have at most {} words", max_grammar_words));
      }
      if (std::exchange(fresh, false)) lines.emplace_back();
      lines.back().push_back(word());
    }
    return lines;
  }

 private:
  std::size_t arrow_length(std::size_t at) const {
    for (const std::string_view arrow : arrows) {
      if (text_.substr(at).starts_with(arrow)) return arrow.size();
    }
    return 0;
  }

  bool ends_word(std::size_t at) const {
    return at == text_.size() || text_[at] == '\n' || text_[at] == '|' ||
           blanks.find(text_[at]) != std::string_view::npos || arrow_length(at) != 0;
  }

  Word word() {
    Word word{.offset = at_};
    if (ends_word(at_)) {
      word.kind = text_[at_] == '|' ? Kind::bar : Kind::arrow;
      at_ += std::max<std::size_t>(arrow_length(at_), 1);
      return word;
    }
    for (; at_ < text_.size() && text_[at_] == '^'; ++at_) word.backward = !word.backward;
    if (ends_word(at_)) source_.fail(at_, "expected a symbol after ^");
    const char first = text_[at_];
    if (first == '"' || first == '\'' || (first == '<' && !ends_word(at_ + 1))) {
      word.kind = first == '<' ? Kind::name : Kind::label;
      word.text = quoted(first == '<' ? '>' : first);
      word.bare = false;
      return word;
    }
    const std::size_t begin = at_;
    while (!ends_word(at_)) ++at_;
    word.text = text_.substr(begin, at_ - begin);
    if (std::ranges::count(empty_words, word.text) != 0) word.kind = Kind::empty;
    return word;
  }

  std::string_view quoted(char closer) {
    const std::size_t open = at_;
    const std::size_t close = text_.find_first_of(std::string{closer, '\n'}, open + 1);
    if (close == std::string_view::npos || text_[close] != closer) {
      source_.fail(open, fmt::format("no closing {} on this line", closer));
    }
    at_ = close + 1;
    return text_.substr(open + 1, close - open - 1);
  }

  const Source& source_;
  std::string_view text_;
  std::size_t at_ = 0;
};

class Parser {
 public:
  explicit Parser(const Source& source) : source_(source) {}

  GrammarData parse() && {
    const auto lines = Scanner(source_).lines();
    const bool readable = std::ranges::any_of(
        lines, [](Line line) { return std::ranges::count(line, Kind::arrow, &Word::kind) != 0; });
    const auto count = std::ranges::find_if(
        lines, [](Line line) { return line[0].bare && line[0].text == "Count:"; });
    for (const Line line : std::span(lines.begin(), count)) {
      readable ? readable_rule(line) : normal_rule(line);
    }
    if (!head_) source_.fail(0, "the grammar has no rules; expected one such as S -> a S b | eps");
    if (count != lines.end()) {
      read_start({count, lines.end()});
    } else if (!readable) {
      source_.fail(lines.back()[0].offset,
                   "rules without -> must be followed by 'Count:' and the start symbol");
    }
    return std::move(grammar_);
  }

 private:
  u32 symbol(const Word& word) {
    const auto [found, fresh] =
        numbers_.try_emplace({word.text, word.kind}, static_cast<u32>(grammar_.symbols.size()));
    if (fresh) {
      const bool indexed = word.kind == Kind::name && word.text.ends_with("_i");
      grammar_.symbols.push_back({std::string(word.text), indexed});
    }
    return found->second;
  }

  u32 nonterminal(const Word& word) {
    if (word.kind != Kind::name || word.backward) {
      source_.fail(word.offset, "expected the name of a nonterminal");
    }
    return symbol(word);
  }

  void add_rule(Line words) {
    std::vector<u32> body;
    for (const Word& word : words) {
      if (word.kind == Kind::arrow) source_.fail(word.offset, "a second ->: one rule a line");
      if (word.kind == Kind::bar) source_.fail(word.offset, "| needs a rule with ->");
      if (word.kind != Kind::empty) body.push_back(2 * symbol(word) + (word.backward ? 1 : 0));
    }
    grammar_.symbols[head_.value_or(0)].rules.push_back(std::move(body));
  }

  void normal_rule(Line line) {
    head_ = nonterminal(line[0]);
    add_rule(line.subspan(1));
    if (line.size() > 3) {
      source_.fail(line[3].offset, "a rule without -> has at most two symbols on its right");
    }
  }

  /// A line that opens with a bar goes on with the rule above it.
  void readable_rule(Line line) {
    if (line[0].kind != Kind::bar || !head_) {
      head_ = nonterminal(line[0]);
      if (line.size() == 1 || line[1].kind != Kind::arrow) {
        source_.fail(line[line.size() == 1 ? 0 : 1].offset,
                     fmt::format("expected -> after {}", in_quotes(line[0].text)));
      }
      line = line.subspan(1);
    }
    for (auto opener = line.begin(); opener != line.end();) {
      const auto end = std::ranges::find(opener + 1, line.end(), Kind::bar, &Word::kind);
      if (end == opener + 1) {
        source_.fail(opener->offset, "nothing follows; write eps for the empty word");
      }
      add_rule({opener + 1, end});
      opener = end;
    }
  }

  void read_start(std::span<const std::vector<Word>> lines) {
    std::vector<Word> words;
    for (const Line line : lines) words.insert(words.end(), line.begin(), line.end());
    if (words.size() == 1) source_.fail(words[0].offset, "expected the start symbol after this");
    if (words.size() > 2) source_.fail(words[2].offset, "nothing may follow the start symbol");
    grammar_.start = nonterminal(words[1]);
    if (grammar_.symbols[grammar_.start].terminal()) {
      source_.fail(words[1].offset,
                   fmt::format("the start symbol {} has no rule", in_quotes(words[1].text)));
    }
  }

  const Source& source_;
  GrammarData grammar_;
  std::map<std::pair<std::string_view, Kind>, u32> numbers_;
  /// Of the latest rule.
  std::optional<u32> head_;
};

}  // namespace

GrammarData parse_grammar(const Source& source) { return Parser(source).parse(); }

}  // namespace kleene
