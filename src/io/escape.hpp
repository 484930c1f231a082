// Users' text as one field of an output, such that no reader takes it for anything but text.
#pragma once

#include <string>
#include <string_view>

#include "kleene/write.hpp"

namespace kleene {

/// True only if no format escapes it, and CSV neither quotes it nor takes it for a formula.
bool is_plain_field(std::string_view text);

/// Appends `text` with the quotes and escapes that `format` needs.
void append_field(OutputFormat format, std::string_view text, std::string& out);

}  // namespace kleene
