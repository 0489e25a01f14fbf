#pragma once

#include "verifier/basis.h"
#include "verifier/snp/report.h"
#include "verifier/verify.h"

namespace verbatim::verifier::snp {

// Runs every check and skips none. For verifier::verify(), which draws the conclusion.
Verification run_checks(const Report& report, const Basis& basis, const Expectations& expected);

}  // namespace verbatim::verifier::snp
