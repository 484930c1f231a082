#include <fmt/core.h>

#include "backend/cuda/variant.hpp"
#include "engine/rules/run.hpp"
#include "kleene/error.hpp"

namespace kleene {

std::string emit_kernel(const Graph& graph, const Request& request, KernelForm form) { return ""; }

}  // namespace kleene
