#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "initdata/source.h"

namespace verbatim::verifier {

// From a digest to what the evidence holds for it.
using Bind = std::function<std::string(std::string digest)>;

struct Cause {
  std::string id;  // Stable, for programs.
  std::string explanation;
};

// The everyday accident that turns `source` into what was attested, if there is one. Each is
// proved by hashing, and none makes the evidence acceptable.
std::optional<Cause> explain_mismatch(const initdata::Source& source, std::string_view binding,
                                      const Bind& bind);

}  // namespace verbatim::verifier
