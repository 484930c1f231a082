#include "values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

#include "kleene/device.hpp"
#include "kleene/error.hpp"
#include "kleene/plan/names.hpp"

namespace kleene::cli {
namespace {

/// Each is in the order of its enum.
constexpr std::array<std::string_view, 5> input_formats{"auto", "edges", "mtx", "gr", "metis"};
constexpr std::array<std::string_view, 5> output_formats{"tsv", "csv", "jsonl", "npy", "dot"};

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(std::uint8_t(letter)));
  return lower;
}

template <class Enum>
std::optional<Enum> find_name(std::string_view name, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, lower_case(name));
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

template <class Value>
bool parse_whole(std::string_view text, Value& value) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return end == text.end() && error == std::errc{};
}

[[noreturn]] void refuse(std::string_view option, std::string_view text, std::string_view wanted) {
  throw InputError(fmt::format("{}: expected {}, got '{}'", option, wanted, text));
}

}  // namespace

std::uint64_t parse_bytes(std::string_view text) {
  if (const auto bytes = parse_memory_size(text)) return *bytes;
  refuse("--memory", text, "a size above zero, such as 512M or 8G");
}

Number parse_limit(std::string_view text) {
  if (std::int64_t integer = 0; parse_whole(text, integer)) return integer;
  if (double real = 0; parse_whole(text, real) && !std::isnan(real)) return real;
  refuse("--limit", text, "a number");
}

unsigned parse_threads(std::string_view text) {
  constexpr unsigned most = 1024;
  if (unsigned count = 0; parse_whole(text, count) && count >= 1 && count <= most) return count;
  refuse("--threads", text, fmt::format("a whole number from 1 to {}", most));
}

double parse_seconds(std::string_view text) {
  if (double seconds = 0; parse_whole(text, seconds) && seconds > 0) return seconds;
  refuse("--time-limit", text, "a number of seconds above zero");
}

InputFormat parse_input_format(std::string_view name) {
  if (const auto format = find_name<InputFormat>(name, input_formats)) return *format;
  refuse("--input-format", name, "edges, mtx, gr or metis");
}

OutputFormat parse_output_format(std::string_view name) {
  if (const auto format = find_name<OutputFormat>(name, output_formats)) return *format;
  refuse("--output-format", name, "tsv, csv, jsonl, npy or dot");
}

OutputFormat format_of_path(const std::string& path) {
  const std::size_t dot = path.rfind('.');
  if (dot == std::string::npos) return OutputFormat::tsv;
  const std::string extension = lower_case(path.substr(dot + 1));
  constexpr std::array<std::string_view, 8> foreign{"json", "parquet", "xlsx", "gz",
                                                    "bz2",  "xz",      "zst",  "zip"};
  if (std::ranges::count(foreign, extension) != 0) {
    throw InputError(fmt::format(
        "cannot write a .{} file: end its name in .tsv, .csv, .jsonl, .npy or .dot", extension));
  }
  return find_name<OutputFormat>(extension, output_formats).value_or(OutputFormat::tsv);
}

void force_pass(std::string_view text, Overrides& overrides) {
  const std::string_view name = text.substr(0, text.find('='));
  const std::string_view setting = text.substr(name.size());
  if (!setting.empty() && setting != "=on" && setting != "=off") {
    refuse("--pass", text, "NAME=on or NAME=off");
  }
  overrides.passes[std::string(name_of(parse_pass(name)))] = setting != "=off";
}

void set_param(std::string_view text, Params& params) {
  const std::size_t sign = text.find('=');
  if (sign == std::string_view::npos) refuse("--param", text, "NAME=VALUE");
  params[std::string(text.substr(0, sign))] = parse_param(text.substr(sign + 1));
}

std::uint64_t parse_rounds(std::string_view text) {
  if (std::uint64_t count = 0; parse_whole(text, count) && count >= 1) return count;
  refuse("--max-rounds", text, "a whole number above zero");
}

KernelForm parse_kernel_form(std::string_view name) {
  constexpr std::array<std::string_view, 2> forms{"cuda", "ptx"};
  if (const auto form = find_name<KernelForm>(name, forms)) return *form;
  refuse("--emit", name, "cuda or ptx");
}

std::vector<std::string> split_list(std::string_view text) {
  std::vector<std::string> items;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find(',', begin), text.size());
    std::string& item = items.emplace_back(text.substr(begin, end - begin));
    item.erase(item.find_last_not_of(' ') + 1);
    item.erase(0, item.find_first_not_of(' '));
    begin = end + 1;
  }
  return items;
}

}  // namespace kleene::cli
