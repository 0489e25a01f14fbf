#pragma once

#include "policy/diagnosis/diagnosis.h"
#include "policy/explain/explanation.h"
#include "policy/rego/outline.h"

namespace verbatim::policy {

// A mismatch in the words of someone who runs pods. `container` is the item of
// policy_data.containers that the request was meant for, or null.
Cause cause_of(diagnosis::Mismatch mismatch, const diagnosis::PlacePointer& container,
               const rego::Outline& outline);

}  // namespace verbatim::policy
