#pragma once

#include <optional>
#include <string>
#include <vector>

namespace verbatim::policy {

// A way in which a guest may come to do what its attested policy seems to forbid.
struct Loophole {
  std::string id;  // Stable, for programs.
  std::string message;
};

// Whether the agent would enforce `policy` and keep it. Nothing is returned only if that is shown;
// what cannot be decided is a loophole too. The policy's other rules are not judged.
std::vector<Loophole> find_loopholes(const std::optional<std::string>& policy);

}  // namespace verbatim::policy
