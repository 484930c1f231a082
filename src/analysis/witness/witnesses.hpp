#pragma once

#include "engine/invocation.hpp"

namespace kleene {

/// Answers a request for rows with paths.
void answer_with_witnesses(Invocation& call, const Queries& queries, Sink& sink);

}  // namespace kleene
