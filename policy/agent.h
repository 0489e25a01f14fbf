#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"
#include "policy/rego/evaluator.h"
#include "policy/request.h"

namespace verbatim::policy {

struct Decision {
  // What the policy said.
  enum class Result {
    kAllowed,
    kDenied,
    kUndefined,  // It has no answer for this kind of request.
    kError,
  };

  Result result = Result::kError;
  // Whether the agent goes on with the request. AllowRequestsFailingPolicy makes it do so for
  // kDenied and kUndefined, though never for kError.
  bool allowed = false;
  std::string error;
};

// "allowed", "denied", "undefined" or "error".
std::string_view name_of(Decision::Result result);

// Programs rely on every name in it.
Json::Object to_json(const Request& request, const Decision& decision, rego::Dialect dialect);

// The part of kata-agent that consults the policy, with the state that it carries from one request
// to the next.
class Agent {
 public:
  // As after start-up with this policy and `pstate`, which is an object.
  explicit Agent(rego::Policy policy, const rego::Value& pstate = rego::Value::object({}));

  // Throws CannotDecide; the state is then no longer known, and the Agent of no further use.
  Decision decide(const Request& request, const rego::Trace& trace = {});

  // As a new agent with this policy, but for the compiled patterns, which are kept. Not for use
  // after a SetPolicyRequest was allowed.
  void restart();

  bool allows_failures() const { return allows_failures_; }
  // The policy in force, which a SetPolicyRequest may have replaced. Null if none loaded.
  const rego::Policy* policy() const { return evaluator_ ? &evaluator_->policy() : nullptr; }
  // The document `data`, which holds the state.
  const rego::Value& data() const { return data_; }
  const rego::Value& pstate() const { return data_["pstate"]; }

 private:
  void start(const rego::Value& pstate);
  Decision consult(std::string_view kind, const rego::Value& input, const rego::Trace& trace);
  bool apply(const rego::Value& response);
  void replace_policy(std::string_view text);

  rego::Dialect dialect_;
  std::optional<rego::Evaluator> evaluator_;  // Empty after a policy that could not be used.
  std::string compile_error_;                 // Which every request then repeats.
  rego::Value data_;
  bool allows_failures_ = false;
};

}  // namespace verbatim::policy
