#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "gate/gate.h"
#include "gate/review.h"

namespace verbatim::gate {

enum class Outcome {
  kAccepted,
  kAlreadyAccepted,
  kPreconditionFailed,
  kNotApproved,
  kDeclined,
  kIndeterminate,
};

// Such as "ALREADY_ACCEPTED". Programs rely on these names.
std::string_view name_of(Outcome outcome);

struct Answer {
  Outcome outcome;
  std::string message;
  std::vector<Error> ignored;  // Why approvals did not count.
};

// Checks everything again, and moves the authority's ref by compare-and-swap. That move is the only
// write that matters, so an attempt can be killed at any point and made again. If it loses the ref
// to a transition that it does not depend on, it goes on from there. Throws BadInput.
Answer accept(Gate& gate, const std::string& id, Time now, Renderer renderer = render_review);

}  // namespace verbatim::gate
