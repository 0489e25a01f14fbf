#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "base/json.h"
#include "verifier/check.h"
#include "verifier/collateral.h"
#include "verifier/expectations.h"
#include "verifier/snp/report.h"
#include "verifier/timestamp.h"
#include "verifier/trust_roots.h"

namespace verbatim::verifier {

// All that a verdict depends on, besides the evidence. Verifying reads no clock, file or network.
struct Context {
  TrustRoots roots;
  Time time;
  Collateral collateral;
  Expectations expected;
  Skips skips;
};

struct Verification {
  std::string tee;
  Checklist checks;
  // What the evidence claims: true only if `signature` and `chain` passed.
  Json::Object fields;
  Time time;
  bool insecure_trust_root = false;
};

// Well-formed evidence of any supported TEE.
using Evidence = std::variant<snp::Report>;

// Throws BadInput for malformed evidence, and CannotDecide for a kind that is not supported.
Evidence parse_evidence(std::string_view bytes);

// Authenticates and appraises.
Verification verify(const Evidence& evidence, const Context& context);

}  // namespace verbatim::verifier
