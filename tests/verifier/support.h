#pragma once

#include <string>

#include "verifier/verify.h"

namespace verbatim::testing {

// "chain:certificate_expired tcb:tcb_below_minimum": each check with `result`, and its reason.
inline std::string checks_with(verifier::Result result, const verifier::Verification& outcome) {
  std::string text;
  for (const verifier::Check check : verifier::kAllChecks) {
    if (outcome.checks[check].result != result) continue;
    if (!text.empty()) text += ' ';
    text += std::string(name_of(check)) + ':' + outcome.checks[check].reason;
  }
  return text;
}

}  // namespace verbatim::testing
