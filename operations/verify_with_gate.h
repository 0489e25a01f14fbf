#pragma once

#include "gate/history.h"
#include "operations/verify.h"

namespace verbatim::operations {

// As verify_evidence(), but `initdata` passes only for the digest of a workload that the gate has
// accepted. `context` must not skip that check; an init-data that it expects must match too.
Verified verify_with_gate(const Attestation& attestation, const verifier::Context& context,
                          const gate::State& state, const Strict* strict = nullptr);

}  // namespace verbatim::operations
