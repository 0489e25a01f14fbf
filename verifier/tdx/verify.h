#pragma once

#include "verifier/basis.h"
#include "verifier/tdx/quote.h"
#include "verifier/verify.h"

namespace verbatim::verifier::tdx {

// Runs every check and skips none. For verifier::verify(), which draws the conclusion.
Verification run_checks(const Quote& quote, const Basis& basis, const Expectations& expected);

}  // namespace verbatim::verifier::tdx
