#pragma once

#include "verifier/snp/report.h"
#include "verifier/trust_material.h"
#include "verifier/verify.h"

namespace verbatim::verifier::snp {

// Runs every check and skips none. For verifier::verify(), which draws the conclusion.
Verification run_checks(const Report& report, const TrustMaterial& material,
                        const Expectations& expected);

}  // namespace verbatim::verifier::snp
