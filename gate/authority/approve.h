#pragma once

#include <chrono>
#include <string>

#include "gate/gate.h"
#include "gate/review.h"

namespace verbatim::gate {

// How far the clocks of an approver, an executor and a server may differ.
inline constexpr std::chrono::minutes kClockSkew(5);

// Signs `review` of `request` with ssh-keygen and stores the approval, if it would count. `key` is
// the path of a private key, or of a public one that an agent holds. Throws BadInput.
ValidApproval approve(Gate& gate, const Request& request, const Review& review,
                      const std::string& key, Time now, Time expires);

}  // namespace verbatim::gate
