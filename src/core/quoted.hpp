#pragma once

#include <string>
#include <string_view>

namespace kleene {

/// A user's text as a message shows it: in quotes, shortened if long, and harmless on a terminal.
std::string in_quotes(std::string_view text);

}  // namespace kleene
