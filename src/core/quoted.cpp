#include "core/quoted.hpp"

#include <fmt/core.h>

namespace kleene {

std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 200;
  return fmt::format("{:?}{}", text.substr(0, longest), text.size() > longest ? "..." : "");
}

}  // namespace kleene
