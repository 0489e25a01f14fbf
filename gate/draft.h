#pragma once

#include <optional>
#include <string>

#include "gate/history.h"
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
  Draft(Repository& repository, const State& state, Time now, Rollout rollout = {});

  // Each document takes from `baseline` the waivers that it needs. Without one, a new document has
  // none, and the accepted one keeps its own.
  void add_workload(const std::string& name, const initdata::Source& source,
                    policy::audit::Baseline* baseline = nullptr);
  void add_guest(const std::string& name, std::string_view expectations,
                 const policy::audit::Baseline* baseline);
  void revoke(const std::string& name);
  void retire(const std::string& name);
  // For a workload of a release, which need not have any old digest. `source` must be the current
  // one.
  void retire_for(const std::string& name, const initdata::Source& source);
  void replace_approvers(const Approvers& approvers);
  void upgrade();

  // Takes out the workloads whose document and waivers are the accepted ones, and returns how many.
  // If that is all of them, those stay whose rollout gets a new time.
  size_t leave_out_unchanged();

  // Throws Refusal if there is no change.
  Proposal finish(std::string note) &&;

 private:
  Change start(Operation operation, const std::string& name) const;
  void add_document(Change change, const std::string& name, std::string content,
                    const std::optional<policy::audit::Baseline>& waivers);
  std::vector<Kept> kept_by(const Change& change) const;
  std::string attach(std::string bytes);

  Repository& repository_;
  const State& state_;
  Time now_;
  Rollout rollout_;
  std::map<std::string, Change> changes_;
  std::map<std::string, std::string> places_;  // Where each workload was found.
  Files contents_;
};

}  // namespace verbatim::gate
