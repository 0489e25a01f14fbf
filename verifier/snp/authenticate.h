#pragma once

#include <optional>

#include "verifier/check.h"
#include "verifier/snp/chain.h"
#include "verifier/snp/leaf.h"
#include "verifier/snp/report.h"
#include "verifier/trust_material.h"

namespace verbatim::verifier::snp {

struct Authentication {
  Finding signature;
  ChainFindings endorsement;
  // The one certificate that all of these findings are about.
  std::optional<Leaf> leaf;
};

// Picks the report's leaf out of the collateral, and checks the signature and the chain with it.
Authentication authenticate(const Report& report, const TrustMaterial& material);

}  // namespace verbatim::verifier::snp
