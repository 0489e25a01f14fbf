#pragma once

#include <string>

#include "gate/history.h"
#include "initdata/source.h"

namespace verbatim::gate {

// A workload's document, read as the kind that its record names. Throws BadInput.
initdata::Source parse_document(Document document, HashAlgorithm algorithm,
                                const std::string& content);

// Throws BadInput if the policy does not load, or if Kata's parts and Trustee would read `source`,
// or its wrapping, differently.
void require_agreement(const initdata::Source& source);

// Whether this release takes `proposal` as the next transition. Unlike check_follows(), it parses
// the content, and may grow stricter. Throws BadInput and CannotDecide.
void admit(const Proposal& proposal, const State& state);

}  // namespace verbatim::gate
