#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "policy/audit/finding.h"
#include "policy/audit/trial_agent.h"
#include "policy/finding_types.h"
#include "policy/model/policy_data.h"

namespace verbatim::policy::audit {

// What a finding is about, beside its container.
struct About {
  std::optional<std::string> variable;
  std::string subject;  // As in Finding.
};

// Plays the host for one container: it finds a create request that the rules allow, and then puts
// changes of it to them. A claim becomes a finding only if its example is allowed.
class SimulatedHost {
 public:
  // `container` is one of `policy_data`'s. Every argument outlives this. Without a `create` that is
  // known to be allowed, it makes one from the container.
  SimulatedHost(TrialAgent& agent, const model::PolicyData& policy_data,
                const model::Container& container, std::vector<Finding>& findings,
                rego::Value create = {});

  const model::PolicyData& policy_data() const { return policy_data_; }
  const model::Container& container() const { return container_; }

  bool is_focused() const { return agent_.is_focused(); }
  // One with other arguments, or null. The choice does not depend on the containers' order.
  const model::Container* other_container() const;

  // Without one, nothing is allowed, and a finding says so.
  bool has_request() const { return create_.is_defined(); }
  const rego::Value& create() const { return create_; }
  std::vector<std::string> environment() const;

  // create() with another annotation, and with the variables that are made of it.
  rego::Value in_pod_with(std::string_view annotation, std::string_view value) const;

  // These make examples. A create request is given as create() is.
  std::vector<Request> creating(const rego::Value& body) const;
  std::vector<Request> with_environment(std::span<const std::string> entries) const;
  // With `entry` last, and no other of its name.
  std::vector<Request> with_entry(const std::string& entry, const rego::Value& body) const;
  std::vector<Request> with_entry(const std::string& entry) const {
    return with_entry(entry, create_);
  }
  // The create request, then an exec with that environment and any `extra` entry.
  std::vector<Request> executing(std::span<const std::string> arguments,
                                 const std::string& extra = "") const;

  bool admits(std::span<const Request> example) const;
  // Reports the finding if the example is allowed, and says whether it is.
  bool claim(FindingType type, std::string detail, std::vector<Request> example, About about = {});
  // The same for create() with `value` at `path`.
  bool claim_change(FindingType type, std::string detail,
                    std::initializer_list<std::string_view> path, const rego::Value& value,
                    About about = {});
  // For a fact about the policy, which needs no example.
  void note(FindingType type, std::string detail, About about = {});

 private:
  TrialAgent& agent_;
  const model::PolicyData& policy_data_;
  const model::Container& container_;
  rego::Value create_;
  std::vector<Finding>& findings_;
};

}  // namespace verbatim::policy::audit
