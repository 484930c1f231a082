#include <charconv>
#include <cmath>

#include "core/lower_case.hpp"
#include "kleene/device.hpp"

namespace kleene {

std::optional<std::uint64_t> parse_memory_size(std::string_view text) {
  double bytes = 0;
  std::string unit = lower_case({std::from_chars(text.begin(), text.end(), bytes).ptr, text.end()});
  std::erase(unit, ' ');
  if (const auto power = std::string_view("kmgt").find(unit[0]); power != std::string::npos) {
    bytes = std::ldexp(bytes, 10 * static_cast<int>(power + 1));
    unit.erase(0, unit.substr(1) == "ib" ? 2 : 1);
  }
  if ((unit.empty() || unit == "b") && bytes >= 1 && bytes < 0x1p63) {
    return static_cast<std::uint64_t>(bytes);
  }
  return std::nullopt;
}

}  // namespace kleene
