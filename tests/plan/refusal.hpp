#pragma once

#include <gmock/gmock.h>

#include <string>

#include "kleene/plan/error.hpp"

namespace kleene::test {

/// Matches a callable that throws this refusal, with `words` in its message.
inline auto is_refused(Refusal refusal, const std::string& words = "") {
  return testing::Throws<PlanError>(
      testing::AllOf(testing::Property(&PlanError::refusal, refusal),
                     testing::Property(&PlanError::what, testing::HasSubstr(words))));
}

}  // namespace kleene::test
