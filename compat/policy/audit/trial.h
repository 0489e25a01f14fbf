#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "policy/audit/finding.h"
#include "policy/rego/policy.h"

namespace verbatim::policy::audit {

class SimulatedHost;

// Whether the policy itself allows each request, from a new agent's state.
bool admits(const rego::Policy& policy, std::span<const Request> requests);

// Plays the host for one container: it finds a create request that the rules allow, and then puts
// changes of it to them. A claim becomes a finding only if its example is allowed.
class Trial {
 public:
  Trial(rego::Policy policy, rego::Value policy_data, size_t index, std::vector<Finding>& findings);

  const rego::Value& policy_data() const;
  const rego::Value& container() const;

  // Without one, nothing is allowed, and a finding says so.
  bool has_request() const { return create().is_defined(); }
  const rego::Value& create() const;
  std::vector<std::string> environment() const;

  // create() with another annotation, and with the variables that are made of it.
  rego::Value in_pod_with(std::string_view annotation, std::string_view value) const;

  // These make examples. A create request is given as create() is.
  std::vector<Request> creating(const rego::Value& body) const;
  std::vector<Request> with_environment(std::span<const std::string> entries) const;
  // With `entry` last, and no other of its name.
  std::vector<Request> with_entry(const std::string& entry, const rego::Value& body) const;
  std::vector<Request> with_entry(const std::string& entry) const {
    return with_entry(entry, create());
  }
  // The create request, then an exec with that environment and any `extra` entry.
  std::vector<Request> executing(std::span<const std::string> arguments,
                                 const std::string& extra = "") const;

  bool admits(std::span<const Request> example) const;
  // Reports the finding if the example is allowed, and says whether it is.
  bool claim(std::string_view id, std::string detail, std::vector<Request> example,
             std::optional<std::string> variable = std::nullopt);
  // For a fact about the policy, which needs no example.
  void note(std::string_view id, std::string detail, std::optional<std::string> variable);

  // Today's class, to which every call goes.
  SimulatedHost& host() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace verbatim::policy::audit
