#include "io/edge_layout.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/quoted.hpp"
#include "io/numbers.hpp"
#include "io/table_sample.hpp"
#include "kleene/error.hpp"

namespace kleene {
namespace {

using SampleRows = std::span<const SampleRow>;

constexpr std::string_view name_the_columns =
    "name them with --columns, as in --columns src,label,dst or --columns _,src,dst,weight";

/// Digits and their punctuation, even if they make no number, as in "1,5".
bool looks_numeric(std::string_view text) {
  return is_number(text) || (std::ranges::any_of(text, is_digit) &&
                             text.find_first_not_of("0123456789+-.,") == std::string_view::npos);
}

/// Not "5kg" or "$5", which are more likely weights than labels.
bool is_word(std::string_view text) {
  return !text.empty() && !is_number(text) && !is_digit(text[0]) &&
         std::string_view("+-.$").find(text[0]) == std::string_view::npos;
}

bool has_integer_ends(const SampleRow& row, EdgeRoles::Ends ends) {
  return row.fields.size() > std::max(ends.source, ends.target) &&
         is_integer(row.fields[ends.source]) && is_integer(row.fields[ends.target]);
}

/// The roles of a file without a header, if its first rows have one of the known forms.
std::optional<EdgeRoles> infer_roles(SampleRows rows) {
  if (rows.empty() || rows[0].fields.size() <= 2) return EdgeRoles{};
  const std::vector<std::string>& first = rows[0].fields;
  if (first.size() == 3 && is_number(first[0]) && is_number(first[1]) && looks_numeric(first[2])) {
    return EdgeRoles{.weight = {{2, "weight"}}, .width = 3};
  }
  const auto is_weighted = [](const SampleRow& row) {
    return row.fields.size() > 2 && is_number(row.fields[2]);
  };
  const bool indexed = first.size() == 4 && is_integer(first[3]);
  if ((first.size() == 3 || indexed) && has_integer_ends(rows[0], {}) && is_word(first[2]) &&
      std::ranges::none_of(rows, is_weighted)) {
    return EdgeRoles{.label = 2, .attributes = {{3, "index"}}, .width = 4};
  }
  return std::nullopt;
}

class LayoutReader {
 public:
  LayoutReader(TextInput& input, const ReadOptions& options, bool is_csv)
      : input_(input),
        options_(options),
        is_csv_(is_csv),
        head_(peek_table(input, &last_comment_)) {}

  EdgeLayout read() {
    layout_.separator = detect_separator(head_);
    if (!options_.columns.empty()) layout_.roles = given_roles();
    if (options_.header == false || !read_known_header()) {
      const std::vector<SampleRow> rows = sample_rows(head_, layout_.separator);
      if (options_.header == true) {
        read_other_header(rows);
      } else {
        read_without_header(rows);
      }
    }
    if (options_.columns.empty()) check_spelling_of_ends();
    return layout_;
  }

 private:
  [[noreturn]] void fail(const SampleRow& row, std::string_view doubt, std::string_view fix) const {
    head_.fail(row.begin, fmt::format("{} {}: {}", in_quotes(row.text), doubt, fix));
  }

  /// pandas saves integers as floats if their column once had a gap. No such id is a node of the
  /// other column, so every path would silently end after one edge.
  void check_spelling_of_ends() {
    head_ = input_.peek();
    const std::vector<SampleRow> rows = sample_rows(head_, layout_.separator);
    const auto is_mixed = [ends = layout_.roles.ends](const SampleRow& row) {
      if (row.fields.size() <= std::max(ends.source, ends.target)) return false;
      std::string_view plain = row.fields[ends.source];
      std::string_view pointed = row.fields[ends.target];
      if (plain.ends_with(".0")) std::swap(plain, pointed);
      return is_integer(plain) && pointed.ends_with(".0") &&
             is_integer(pointed.substr(0, pointed.size() - 2));
    };
    if (rows.empty() || !std::ranges::all_of(rows, is_mixed)) return;
    fail(rows[0], "has \".0\" after one of its ids, and 7.0 is not the node 7",
         "save both columns as integers, or name them with --columns to take the ids as they are");
  }

  EdgeRoles given_roles() const {
    const auto ends = find_ends(options_.columns);
    if (ends.size() != 1) {
      throw InputError(
          "--columns must name one source and one target, as in --columns src,label,dst");
    }
    return assign_roles(options_.columns, ends[0]);
  }

  void accept_header(const SampleRow& row) {
    layout_.header = row.fields;
    std::string& doubt = layout_.roles.weight_doubt;
    if (!doubt.empty()) doubt = head_.located(row.begin, doubt);
    input_.skip_to(row.end);
  }

  /// The row that names a source and a target. Prose split at its blanks can do so by chance
  /// ("calls from a to b"), so there the shortest is taken.
  const SampleRow* find_known_header(SampleRows rows, char separator) const {
    const SampleRow* best = nullptr;
    for (const SampleRow& row : rows) {
      if (row.fields.size() < 2 || std::ranges::all_of(row.fields, is_integer)) continue;
      if (separator == blanks && layout_.separator != blanks &&
          row.text.find(layout_.separator) != std::string_view::npos) {
        continue;
      }
      if (find_ends(row.fields).empty()) continue;
      if (separator != blanks) return &row;
      if (best == nullptr || row.fields.size() < best->fields.size()) best = &row;
    }
    return best;
  }

  bool read_known_header() {
    for (const char separator : separators) {
      if (separator != blanks && head_.text.find(separator) == std::string_view::npos) continue;
      const std::vector<SampleRow> rows = sample_rows(head_, separator);
      const SampleRow* const header = find_known_header(rows, separator);
      if (header == nullptr) continue;
      if (options_.columns.empty()) {
        const auto ends = find_ends(header->fields);
        if (ends.size() > 1)
          fail(*header, "names more than one source or target", name_the_columns);
        layout_.roles = assign_roles(header->fields, ends[0]);
      }
      if (!options_.header)
        check_titles({rows.data(), header}, *header, {header + 1, rows.data() + rows.size()});
      layout_.separator = separator;
      accept_header(*header);
      return true;
    }
    return false;
  }

  /// Rows above a header are dropped, so none of them may pass for an edge.
  void check_titles(SampleRows titles, const SampleRow& header, SampleRows data) const {
    const EdgeRoles& roles = layout_.roles;
    const bool numbered = !data.empty() && has_integer_ends(data[0], roles.ends);
    for (const SampleRow& title : titles) {
      const std::vector<std::string>& fields = title.fields;
      if (fields.size() < roles.required_width() || fields.size() > roles.width) continue;
      if (fields[roles.ends.source].empty() || fields[roles.ends.target].empty()) continue;
      if (numbered && !has_integer_ends(title, roles.ends)) continue;
      fail(header,
           fmt::format("looks like a header, but {} above it looks like an edge",
                       in_quotes(title.text)),
           "give --header to skip what is above it, or --no-header to read both as edges");
    }
  }

  /// With --header and names of the user's own, the columns go by their order.
  void read_other_header(SampleRows rows) {
    const auto header =
        std::ranges::find_if(rows, [](const SampleRow& row) { return row.filled_count() >= 2; });
    if (header == rows.end()) return;
    const std::vector<std::string>& names = header->fields;
    std::vector<std::size_t> unknown;
    for (std::size_t column = 0; column < names.size(); ++column) {
      if (!names[column].empty() && !has_role(names[column])) unknown.push_back(column);
    }
    if (options_.columns.empty() && unknown.size() == 2) {
      layout_.roles = assign_roles(names, {unknown[0], unknown[1]});
    } else if (options_.columns.empty()) {
      const std::optional<EdgeRoles> roles = infer_roles({header + 1, rows.end()});
      if (!roles || unknown.size() != names.size()) {
        fail(*header, "does not say which columns are the source and the target", name_the_columns);
      }
      layout_.roles = *roles;
      layout_.inferred = true;
    }
    accept_header(*header);
  }

  bool may_be_header(SampleRows rows) const {
    const std::vector<std::string>& first = rows[0].fields;
    if (rows[0].filled_count() < 2 || std::ranges::any_of(first, looks_numeric)) return false;
    const SampleRows rest = rows.subspan(1);
    const EdgeRoles& roles = layout_.roles;
    const auto is_numeric = [&](const SampleRow& row) {
      return has_integer_ends(row, roles.ends) ||
             (roles.weight && row.fields.size() > roles.weight->column &&
              looks_numeric(row.fields[roles.weight->column]));
    };
    if (!rest.empty() && std::ranges::all_of(rest, is_numeric)) return true;
    // Once the columns are named, a word that comes up again shows that the row is data.
    const auto repeats_first = [&](const SampleRow& row) {
      return std::ranges::find_first_of(row.fields, first) != row.fields.end();
    };
    return is_csv_ && (options_.columns.empty() || std::ranges::none_of(rest, repeats_first));
  }

  /// NumPy writes a header as a comment. That is harmless unless it puts the ends elsewhere.
  void check_commented_header(const SampleRow& first) const {
    const std::string line = last_comment_ + '\n' + std::string(Block::padding, '\0');
    const std::vector<SampleRow> rows =
        sample_rows({{line.data(), last_comment_.size() + 1}, {}}, layout_.separator);
    if (rows.empty() || rows[0].fields.size() != first.fields.size()) return;
    const auto ends = find_ends(rows[0].fields);
    if (ends.size() != 1 || (ends[0].source == 0 && ends[0].target == 1)) return;
    fail(first,
         fmt::format("comes under the comment {}, which looks like a header",
                     in_quotes(rows[0].text)),
         "remove the comment mark, or name the columns with --columns");
  }

  void read_without_header(SampleRows rows) {
    if (rows.empty()) return;
    if (!options_.header && may_be_header(rows)) {
      const bool needs_names = options_.columns.empty() && rows[0].fields.size() > 2;
      fail(rows[0], "could be a header or an edge",
           fmt::format("give --header or --no-header{}",
                       needs_names
                           ? ", and name the columns with --columns, as in --columns src,label,dst"
                           : ""));
    }
    if (!options_.columns.empty()) return;
    check_commented_header(rows[0]);
    const std::optional<EdgeRoles> roles = infer_roles(rows);
    if (!roles) fail(rows[0], "has columns that could mean several things", name_the_columns);
    layout_.roles = *roles;
    layout_.inferred = true;
  }

  TextInput& input_;
  const ReadOptions& options_;
  bool is_csv_;
  std::string last_comment_;
  Block head_;
  EdgeLayout layout_;
};

}  // namespace

EdgeLayout read_edge_layout(TextInput& input, const ReadOptions& options, bool is_csv) {
  return LayoutReader(input, options, is_csv).read();
}

}  // namespace kleene
