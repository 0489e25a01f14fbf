#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "policy/request.h"

namespace verbatim::policy {

enum class FindingType : uint8_t;

// A way in which a guest may come to do what its attested policy seems to forbid.
struct Loophole {
  std::string id;  // Stable, for programs.
  std::string message;
  std::vector<Request> example;  // That the agent serves, where the loophole is certain.

  FindingType type() const;
};

// Whether the agent would enforce `policy` and keep it. Nothing is returned only if that is shown;
// what cannot be decided is a loophole too. The policy's other rules are not judged.
std::vector<Loophole> find_loopholes(const std::optional<std::string>& policy);

}  // namespace verbatim::policy
