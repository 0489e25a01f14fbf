#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "agent-shim/mask.h"

namespace verbatim::shim {

// The two messages of the handshake that hold environments. Each function replaces those in `json`
// by their masks, and keeps every other field, known or not.

// An OCI Process. Also refuses an argument with a NUL, which the agent would silently empty.
MaskedEnvironment mask_process(std::string& json);

struct Hooks {
  // Of the createContainer and startContainer hooks, which the traced process runs.
  std::vector<MaskedEnvironment> environments;
  // How long all hooks may hold up the handshake.
  std::chrono::seconds time_allowed{0};
};

// An OCI Spec.
Hooks mask_hooks(std::string& json);

}  // namespace verbatim::shim
