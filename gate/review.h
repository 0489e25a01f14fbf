#pragma once

#include <string>

#include "gate/approval.h"
#include "gate/state.h"

namespace verbatim::gate {

// Raise this whenever any change could get another review than before, by a change in the audit
// too. Approvals of the older review then stay valid.
inline constexpr uint64_t kRendererVersion = 3;

// What an approver reads, and signs the digest of.
struct Review {
  uint64_t renderer;
  std::string text;

  std::string digest() const { return sha256_of(text); }
};

// What `proposal`, which admit() has passed, would change in `state`. It depends only on what the
// proposal depends on. Throws CannotDecide if a new policy cannot be audited.
Review render_review(const Proposal& proposal, const State& state);
using Renderer = Review (*)(const Proposal&, const State&);

// All that the review leaves out: each finding, each setting, and every byte that is new. The
// signature covers those bytes by their digests, and not this text.
std::string render_details(const Proposal& proposal, const State& state);

// Whether what was signed is the review of this change. One by an older renderer cannot be made
// again, and stands as it was signed. Throws Refusal.
void check_review(const ValidApproval& approval, const Review& review);

}  // namespace verbatim::gate
