#pragma once

#include "verifier/tdx/quote.h"
#include "verifier/trust_material.h"
#include "verifier/verify.h"

namespace verbatim::verifier::tdx {

// Runs every check and skips none. For verifier::verify(), which draws the conclusion.
Verification run_checks(const Quote& quote, const TrustMaterial& material,
                        const Expectations& expected);

}  // namespace verbatim::verifier::tdx
