// Follows AgentPolicy in Kata's src/agent/policy/src/policy.rs.

#include "policy/agent.h"

#include <array>

#include "policy/rego/location.h"
#include "policy/rego/value_json.h"
#include "policy/state_patch.h"

namespace verbatim::policy {
namespace {

using rego::Value;
using Result = Decision::Result;
using Type = Value::Type;

Value data_with(const Value& pstate) { return Value::object({{Value::string("pstate"), pstate}}); }

// The agent moves results and state through JSON text several times, which turns sets into
// arrays. Where a second trip could change the value again, the number of trips would matter.
Value through_json(const Value& value) {
  const std::string text = rego::to_json(value);
  if (text.find("\"$serde_json::private::Number\":\"") == text.npos) {
    Value plain = rego::parse_json(text);
    if (plain == value || rego::to_json(plain) == text) return plain;
  }
  throw CannotDecide("state_unsupported",
                     "a result or state that JSON does not keep is not supported");
}

}  // namespace

std::string_view name_of(Result result) {
  constexpr std::array kNames = {"allowed", "denied", "undefined", "error"};
  return kNames.at(static_cast<size_t>(result));
}

Json::Object to_json(const Request& request, const Decision& decision, rego::Dialect dialect) {
  Json::Object json = {{"kind", request.kind},
                       {"allowed", decision.allowed},
                       {"result", name_of(decision.result)},
                       {"line", request.line},
                       {"rego", name_of(dialect)}};
  if (!decision.error.empty()) json.emplace_back("error", decision.error);
  return json;
}

Agent::Agent(rego::Policy policy, const Value& pstate)
    : dialect_(policy.dialect()), evaluator_(std::move(policy)) {
  start(pstate);
}

void Agent::restart() {
  if (evaluator_) evaluator_->forget_data();
  allows_failures_ = false;
  start(Value::object({}));
}

// The old setting is still in force while the agent asks, so once on, only an error turns it off.
void Agent::start(const Value& pstate) {
  data_ = data_with(pstate);
  allows_failures_ = consult(kAllowFailures, Value::object({}), {}).allowed;
}

// For a result that is an object: whether it allows the request. Throws BadInput.
bool Agent::apply(const Value& response) {
  const Value plain = through_json(response);
  if (!plain["allowed"].is(Type::kBoolean)) {
    throw BadInput("result_type", "the result is an object without a boolean \"allowed\"");
  }
  const bool allowed = plain["allowed"].is_truthy();
  if (!plain["ops"].is_defined() || plain["ops"].is(Type::kNull)) return allowed;

  const StatePatch patch(plain["ops"]);
  if (!allowed) return false;
  const Value patched = patch.applied_to(data_);
  data_ = Value::object({});  // The agent has dropped its data by the time the rest can fail.
  evaluator_->note_new_data();
  if (!patched.is(Type::kObject)) {
    throw BadInput("patch_failed", "the state is no longer an object");
  }
  data_ = through_json(patched);
  return true;
}

Decision Agent::consult(std::string_view kind, const Value& input, const rego::Trace& trace) {
  if (!compile_error_.empty()) return {.error = compile_error_};
  try {
    const std::array<std::string_view, 2> path = {"agent_policy", kind};
    const Value answer = evaluator_ ? evaluator_->query(path, input, data_, trace) : Value();
    if (!answer.is_defined()) return {Result::kUndefined, allows_failures_};
    if (!answer.is(Type::kBoolean) && !answer.is(Type::kObject)) {
      return {.error = "the result is " + std::string(describe(answer.type())) +
                       ", not a boolean or an object"};
    }
    const bool allowed = answer.is(Type::kObject) ? apply(answer) : answer.is_truthy();
    return {allowed ? Result::kAllowed : Result::kDenied, allowed || allows_failures_};
  } catch (const rego::EvaluationError& error) {
    return {.error = error.what()};
  } catch (const BadInput& error) {
    return {.error = error.what()};
  }
}

// The agent drops its policy and state before it reads the new text. Throws rego::PolicyError if
// that does not parse, and is then left with no policy at all.
void Agent::replace_policy(std::string_view text) {
  evaluator_.reset();
  data_ = data_with(Value::object({}));
  try {
    evaluator_.emplace(rego::Policy(text, dialect_));
  } catch (const rego::PolicyError& error) {
    if (error.reason() != "rego_compile") throw;
    compile_error_ = std::string("the new ") + error.what();
  }
  start(Value::object({}));
}

Decision Agent::decide(const Request& request, const rego::Trace& trace) {
  Decision decision = consult(request.kind, request.body, trace);
  if (!decision.allowed || request.kind != "SetPolicyRequest") return decision;

  const Value& text = request.body["policy"];
  if (!text.is(Type::kString)) {
    throw BadInput("request_field", "a SetPolicyRequest needs the string \"policy\"");
  }
  try {
    replace_policy(text.as_string());
  } catch (const rego::PolicyError& error) {
    return {.error = std::string("the old policy is gone, and the new ") + error.what()};
  }
  return decision;
}

}  // namespace verbatim::policy
