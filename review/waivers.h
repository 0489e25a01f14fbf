#pragma once

#include <string_view>

#include "initdata/source.h"
#include "policy/audit/baseline.h"

// Which findings stand in the way of releasing a key, and which of those people may waive.
namespace verbatim::review {

bool needs_waiver(const policy::audit::FindingKind& kind);
// False for one that lets the host run what it likes, or reach the guest's kernel or its memory.
bool can_be_waived(policy::FindingType type);
// Of what is said of a guest, a baseline can waive only these. Any other voids it.
bool weakens_guest(std::string_view id);

// A baseline that may also name findings about a guest. Throws BadInput.
policy::audit::Baseline read_baseline(std::string_view bytes);

// The part of `baseline` that a gate stores with a document. For a workload, each entry names one
// finding in full, so that none reaches what a later audit finds. Both throw BadInput.
policy::audit::Baseline waivers_for(const initdata::Source& source,
                                    policy::audit::Baseline& baseline);
policy::audit::Baseline waivers_for_guest(const policy::audit::Baseline& baseline);

// Throws BadInput unless one of those two could have given this text.
void require_stored_waivers(std::string_view text, bool is_for_guest);

}  // namespace verbatim::review
