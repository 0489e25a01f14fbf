#pragma once

#include <optional>
#include <string>

#include "gate/state.h"
#include "initdata/source.h"
#include "policy/audit/baseline.h"

namespace verbatim::gate {

// What becomes of the digest that a change replaces.
struct Rollout {
  bool keeps_old = false;
  std::optional<Time> until;  // Without one, until it is retired.
};

// The name that a workload of a manifest gets in a release, such as "shop.Deployment.web". It has
// no "/", so that it can name a repository in Trustee. Throws BadInput.
std::string release_name(const initdata::Source& source, const std::string& prefix);

// The next transition, as it is put together. It has no proposer: that is for the channel to say.
// Each function throws BadInput.
class Draft {
 public:
  Draft(const State& state, Time now, Rollout rollout = {});

  // Each document takes from `baseline` the waivers that it needs.
  void add_workload(const std::string& name, const initdata::Source& source,
                    policy::audit::Baseline& baseline);
  void add_guest(const std::string& name, std::string_view expectations,
                 policy::audit::Baseline& baseline);
  void revoke(const std::string& name);
  void retire(const std::string& name);
  void replace_approvers(const Approvers& approvers);
  void upgrade();

  // Takes out the workloads whose document and waivers are the accepted ones. Returns how many.
  size_t leave_out_unchanged();

  // Throws Refusal if there is no change.
  Proposal finish(std::string note) &&;

 private:
  Change start(Operation operation, const std::string& name) const;
  void add_document(Change change, const std::string& name, std::string content,
                    const policy::audit::Baseline& waivers);
  std::vector<Kept> kept_by(const Change& change) const;
  std::string attach(std::string bytes);

  const State& state_;
  Time now_;
  Rollout rollout_;
  std::map<std::string, Change> changes_;
  std::map<std::string, std::string> places_;  // Where each workload was found.
  Files contents_;
};

}  // namespace verbatim::gate
