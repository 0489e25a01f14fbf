#pragma once

#include <vector>

#include "gate/guest.h"

namespace verbatim::gate {

// Trustee's sample TEE is no hardware: anyone can claim any digest with it.
enum class SampleTee { kRefused, kInsecurelyTrusted };

// What Trustee needs to release secrets only to accepted workloads in accepted guests: a
// reference-value message, rules to append to its CPU policy, and a resource policy.
Files trustee_files(const State& state, const std::vector<TrustedGuest>& guests, Time now,
                    SampleTee sample);

}  // namespace verbatim::gate
