#include "backend/backend.hpp"

#include "language/rules/kernel.hpp"

namespace kleene {

std::optional<RuleSize> size_of_rules(const rules::Kernel* kernel) {
  if (kernel == nullptr) return std::nullopt;
  return RuleSize{kernel->cell_words(), kernel->table.size_bytes()};
}

}  // namespace kleene
