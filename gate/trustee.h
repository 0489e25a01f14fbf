#pragma once

#include "gate/history.h"

namespace verbatim::gate {

// What Trustee needs to release secrets to accepted workloads only: a reference-value message,
// rules to append to its CPU policy, and a resource policy.
Files trustee_files(const State& state);

}  // namespace verbatim::gate
