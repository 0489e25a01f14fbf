#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "gate/guest.h"
#include "operations/verify.h"

namespace verbatim::operations {

struct GateQuestion {
  std::optional<std::string> workload;  // The only one that may pass.
  // Whether the context's expectations are the relying party's own, and not merely the defaults.
  bool has_own_expectations = false;
  bool is_strict = false;
  std::optional<policy::audit::Baseline> baseline;  // Only for a gate of format 1, which has none.
};

struct VerifiedByGate : Verified {
  // What authentic evidence shows to be running. Two names may have one document.
  std::vector<const gate::Revision*> running;
};

// The fields `workloads` and `guests`.
void add_names(const VerifiedByGate& verified, Json::Object& object);

// As verify_evidence(), but `initdata` passes only for a workload that the gate trusts, and once
// the gate has had a guest, `measurement` only for one of those. What the relying party expects
// itself can narrow that, and never widens it. Threads may share one.
class GateVerifier {
 public:
  // Both must outlive it. Throws BadInput if the question would take a decision from the gate.
  GateVerifier(gate::Gate& gate, const verifier::Context& context, GateQuestion question);

  VerifiedByGate verify(const Attestation& attestation) const;

 private:
  using Pair = std::pair<const gate::Revision*, const gate::Revision*>;
  struct Fit;

  std::vector<const gate::Revision*> claimed_workloads(const Attestation& attestation) const;
  Fit fit_of(const Attestation& attestation) const;
  Verified verify_as(const Attestation& attestation, const gate::Revision* workload,
                     const gate::TrustedGuest* guest, const Fit& fit) const;
  gate::Files files_of(const gate::Revision& revision) const;
  const Strict& strict_for(Pair workload_and_guest) const;
  verifier::Finding not_approved(const Attestation& attestation) const;

  gate::Gate& gate_;
  const verifier::Context& context_;
  GateQuestion question_;
  std::vector<const gate::Revision*> workloads_;
  std::vector<gate::TrustedGuest> guests_;

  mutable std::recursive_mutex mutex_;  // Also for the gate's repository.
  mutable std::map<const gate::Revision*, gate::Files> files_;
  mutable std::map<Pair, Strict> stricts_;
};

}  // namespace verbatim::operations
