#pragma once

#include <tuple>

#include "verifier/check.h"
#include "verifier/snp/leaf.h"
#include "verifier/snp/report.h"
#include "verifier/trust_material.h"

namespace verbatim::verifier::snp {

struct ChainFindings {
  Finding chain;
  Finding revocation = not_authenticated();

  bool is_better_than(const ChainFindings& other) const {
    return std::tie(chain.result, revocation.result) <
           std::tie(other.chain.result, other.revocation.result);
  }
};

// Whether a trusted root vouches, through an intermediate, that `leaf` is the key for the chip and
// TCB in `report`. Of several paths the best counts, so a stray certificate hides no good one.
ChainFindings check_chain(const Leaf& leaf, const Report& report, const TrustMaterial& material);

}  // namespace verbatim::verifier::snp
