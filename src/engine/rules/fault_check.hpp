#pragma once

#include "engine/invocation.hpp"

namespace kleene {

/// For a query whose search met a fault: throws an `InputError` that says where, if some rule has
/// one at the fixed point. Faults at values that then improved are no error, since whether a search
/// meets those depends on its schedule. `solve` finds the fixed point again.
void refuse_lasting_fault(Invocation& call, const Queries& queries, std::size_t query,
                          decltype(&search) solve = search);

}  // namespace kleene
