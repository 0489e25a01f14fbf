#pragma once

#include <string>
#include <vector>

#include "gate/gate.h"

namespace verbatim::gate {

// What an approver should know beside the review. It depends on the time and on other names, whose
// changes must leave the signed text as it is. Throws BadInput.
std::vector<std::string> notes_on(const Proposal& proposal, Gate& gate, Time now);

}  // namespace verbatim::gate
