#pragma once

#include <string>

#include "gate/gate.h"

namespace verbatim::gate {

// In the hook's refusal, this stands before the identity that the server authenticated.
inline constexpr std::string_view kIdentityNotice = "this channel's identity is ";

// Stores a draft under the channel's identity: this process's user, or whom the server has
// authenticated. The same draft again is the same proposal, for as long as that is open. Throws as
// admit() does, and Refusal.
Request propose(Gate& gate, Proposal draft);

// Frees a waiting proposal's slot, and removes its approvals. Returns how many of those stay,
// because a server lets no mere proposer remove them.
size_t withdraw(Gate& gate, const std::string& id);

}  // namespace verbatim::gate
