#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "pss/pod.h"
#include "pss/standard.h"

namespace verbatim::pss {

// The texts are the API server's. They hold the pod's own bytes, so escape them for a terminal.
struct Violation {
  std::string_view check;  // As Kubernetes names it, such as "hostPorts".
  std::string reason;
  std::string detail;

  std::string text() const { return reason + " (" + detail + ")"; }
};

using Violations = std::vector<Violation>;

// In the API server's order.
Violations check(const Pod& pod, Standard standard);

// The names of the checks that `standard` makes.
std::vector<std::string_view> checks_of(Standard standard);

// Whether this version's checks differ from those of the one before, at any level.
bool changes_checks(int version);

Words texts_of(const Violations& violations);

// Whether `baseline` allows these. A capability is named without CAP_.
bool is_baseline_capability(std::string_view name);
bool is_safe_sysctl(std::string_view name, int version);

}  // namespace verbatim::pss
