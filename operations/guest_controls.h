#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "pss/pod.h"
#include "pss/standard.h"

// Admission judges what the cluster asks for. Only the guest's policy binds a host that lies.
namespace verbatim::operations {

struct GuestControl {
  enum class Status { kEnforced, kUnknown, kNotEnforced };

  std::string_view check;
  Status status;
  std::string why;  // Safe on a terminal.
};

// "enforced", "unknown" or "not_enforced".
std::string_view name_of(GuestControl::Status status);

// For each check of `standard`, whether the policy of this confidential pod holds the host to it.
std::vector<GuestControl> guest_controls(const pss::Pod& pod, pss::Standard standard);

}  // namespace verbatim::operations
