#pragma once

#include <string>

#include "gate/history.h"

namespace verbatim::gate {

// Raise this whenever any change could get another review than before, by a change in the audit
// too. Approvals of the older review then stay valid.
inline constexpr uint64_t kRendererVersion = 2;

// What an approver reads, and signs the digest of.
struct Review {
  uint64_t renderer;
  std::string text;

  std::string digest() const { return sha256_of(text); }
};

// What `proposal`, which admit() has passed, would change in `state`. It depends on nothing else.
// Throws CannotDecide if the new policy cannot be audited.
Review render_review(const Proposal& proposal, const State& state);
using Renderer = Review (*)(const Proposal&, const State&);

// The same text for a pull request, where none of it can act as markup.
std::string to_markdown(const Review& review);

}  // namespace verbatim::gate
