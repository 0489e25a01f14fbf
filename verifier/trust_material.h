#pragma once

#include "verifier/collateral.h"
#include "verifier/timestamp.h"
#include "verifier/trust_roots.h"

namespace verbatim::verifier {

// What one piece of evidence is authenticated against.
struct TrustMaterial {
  const TrustRoots& roots;
  Time time;
  // What came with the evidence or was named for it. If that does not fit, the answer is no.
  Collateral offered;
  // That and the cache. What the cache has for another machine or another month is no sign of
  // forgery, and leaves the answer open.
  Collateral all;
};

}  // namespace verbatim::verifier

#include "compat/verifier_names.h"
