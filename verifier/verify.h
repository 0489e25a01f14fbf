#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "verifier/check.h"
#include "verifier/collateral.h"
#include "verifier/evidence.h"
#include "verifier/expectations.h"
#include "verifier/tdx/grade.h"
#include "verifier/timestamp.h"
#include "verifier/token.h"
#include "verifier/trust_material.h"
#include "verifier/trust_roots.h"

namespace verbatim::verifier {

// All that a verdict depends on, besides the evidence. Verifying reads no clock, file or network.
struct Context {
  TrustRoots roots;
  Time time;
  Collateral collateral;
  Collateral cache;  // Unlike `collateral`, not meant for any evidence in particular.
  Expectations expected;
  Skips skips;
  // What is wrong with the policy in `expected`, from a caller that can evaluate it.
  std::vector<Warning> policy_warnings;
  std::optional<TokenKey> token_key;

  // Trusts the one certificate in `file` instead of the vendors' roots. Throws BadInput.
  void trust_insecurely(std::string_view file);
};

// What stands in the way of releasing a key.
struct Obstacle {
  GuestFinding finding;
  std::optional<std::string> waiver;  // The reason that a baseline gives.
};

struct Verification {
  std::string tee;
  Checklist checks;
  std::vector<Warning> warnings;
  // What the evidence claims: true only if `signature` and `chain` passed.
  Json::Object fields;
  std::optional<tdx::Grade> grade;  // AMD publishes no signed status.
  Time time;
  bool insecure_trust_root = false;
  std::vector<GuestFinding> guest_findings;  // Most are among `warnings` too.
  std::vector<Obstacle> obstacles;           // Only a strict verification looks for them.
  Json public_key;  // The guest's, if the evidence binds a request with one.

  // Whether a check is undecided for want of something that the vendor publishes.
  bool lacks_collateral() const;
};

// The part of `context` that bears on this evidence, with what the evidence brought along.
TrustMaterial trust_material_for(const Evidence& evidence, const Context& context);

// Authenticates and appraises. Threads may share `context`.
Verification verify(const Evidence& evidence, const Context& context);
Verification verify(const Token& token, const Context& context);

}  // namespace verbatim::verifier
