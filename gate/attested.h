#pragma once

#include <string>
#include <vector>

#include "gate/history.h"
#include "verifier/verify.h"

namespace verbatim::gate {

struct Attested {
  verifier::Verification verification;
  // Those whose digest authentic evidence carries. Two names may have one document.
  std::vector<std::string> workloads;
};

// Verifies `evidence`, whose `initdata` check passes only for an accepted workload's digest.
// `context` must not skip that check; an init-data that it expects must match too. Threads may
// share the arguments.
Attested verify_against(const State& state, const verifier::Evidence& evidence,
                        const verifier::Context& context);

}  // namespace verbatim::gate
