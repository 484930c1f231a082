// The values of options. Each parser throws an `InputError` that says what it expected.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "kleene/read.hpp"
#include "kleene/write.hpp"

namespace kleene::cli {

std::uint64_t parse_bytes(std::string_view text);
/// An exact integer if it is written as one.
Number parse_limit(std::string_view text);
unsigned parse_threads(std::string_view text);
double parse_seconds(std::string_view text);
InputFormat parse_input_format(std::string_view name);
OutputFormat parse_output_format(std::string_view name);
/// The format that a file's extension names, or else TSV. Refuses one that promises another.
OutputFormat format_of_path(const std::string& path);
/// "NAME", "NAME=on" or "NAME=off".
void force_pass(std::string_view text, Overrides& overrides);
/// "NAME=VALUE".
void set_param(std::string_view text, Params& params);
std::uint64_t parse_rounds(std::string_view text);
KernelForm parse_kernel_form(std::string_view name);
/// Splits at commas, and drops the spaces round each item.
std::vector<std::string> split_list(std::string_view text);

}  // namespace kleene::cli
