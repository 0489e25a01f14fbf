#pragma once

#include <string>

#include "gate/approvers.h"
#include "gate/records.h"

namespace verbatim::gate {

// Both need a new or empty folder, and leave it as it was if they fail. They throw BadInput.

// Makes a gate whose pre-receive hook runs `program`, and returns its root.
std::string create_gate(const std::string& folder, const Approvers& approvers,
                        const std::string& audience, Format format, const std::string& program);

// Makes a copy that follows the gate at `url`, whose history must hold `pin`. Returns its root.
std::string clone_gate(const std::string& url, const std::string& folder, const std::string& pin);

}  // namespace verbatim::gate
