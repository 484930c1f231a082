#include "io/numbers.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <string>

namespace kleene {
namespace {

/// The stand-in for a number beyond the range of a double, at either end.
double out_of_range(std::string_view text) {
  long double wide = 1;
  std::from_chars(text.data(), text.data() + text.size(), wide);
  if (std::abs(wide) < 1) return 0;
  return text[0] == '-' ? std::numeric_limits<double>::lowest()
                        : std::numeric_limits<double>::max();
}

bool may_group_thousands(std::string_view text) {
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  const std::size_t point = text.find('.');
  return point >= 1 && point <= 3 && text.size() == point + 4 && text[0] != '0' &&
         std::ranges::all_of(text.substr(point + 1), is_digit);
}

}  // namespace

ParsedNumber parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  if (text.empty()) return {};
  const char* const end = text.data() + text.size();
  ParsedNumber number;
  const auto whole = std::from_chars(text.data(), end, number.as_integer);
  if (whole.ptr == end && whole.ec == std::errc()) {
    return {ParsedNumber::integer, number.as_integer, static_cast<double>(number.as_integer)};
  }
  const auto real = std::from_chars(text.data(), end, number.as_real);
  if (real.ptr != end) return {};
  if (real.ec != std::errc()) number.as_real = out_of_range(text);
  number.kind = whole.ptr == end ? ParsedNumber::huge_integer : ParsedNumber::real;
  return number;
}

ParsedNumber DecimalMarks::parse(std::string_view text) {
  const std::size_t mark = text.find_first_of(".,");
  if (mark == std::string_view::npos) return parse_number(text);
  std::string pointed(text);
  pointed[mark] = '.';
  const ParsedNumber number = parse_number(pointed);
  if (number.kind == ParsedNumber::none) return number;
  if (text[mark] == ',') {
    comma = true;
  } else {
    (may_group_thousands(text) ? doubtful_point : sure_point) = true;
  }
  return number;
}

void DecimalMarks::merge(const DecimalMarks& other) {
  comma |= other.comma;
  sure_point |= other.sure_point;
  doubtful_point |= other.doubtful_point;
}

}  // namespace kleene
