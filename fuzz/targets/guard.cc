// The guard of `harden --strict`, here and in regorus. The input is the number of one of a real
// pod's requests, and then pairs of the number of a field and the JSON that takes its place.

#include <charconv>

#include "base/utf8.h"
#include "fuzz/regorus.h"
#include "fuzz/target.h"
#include "policy/agent.h"
#include "policy/rego/value_json.h"
#include "policy/values.h"
#include "tests/support/stack_pods.h"

namespace verbatim::fuzz {
namespace {

using rego::Value;

size_t number_in(std::string_view text) {
  size_t number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

size_t fields_in(const Value& value) {
  size_t count = 1;
  if (!value.is_collection()) return count;
  for (const Value& part : value.values()) count += fields_in(part);
  return count;
}

// Fields are numbered from the top down. A string that starts with "+" is added to the old one.
Value with_field(const Value& value, size_t number, const Value& other) {
  if (number == 0) {
    const std::string_view text = policy::text_of(other);
    if (!text.starts_with('+')) return other;
    return Value::string(std::string(policy::text_of(value)).append(text.substr(1)));
  }
  std::vector<Value> parts(value.values().begin(), value.values().end());
  size_t at = 0;
  for (--number; number >= fields_in(parts.at(at)); ++at) number -= fields_in(parts[at]);
  parts[at] = with_field(parts[at], number, other);
  if (value.is(Value::Type::kArray)) return Value::array(parts);
  return policy::with(value, {value.keys()[at].as_string()}, parts[at]);
}

bool is_guarded(const policy::Request& request) {
  return request.kind.starts_with("Create") || request.kind.ends_with("ContainerRequest") ||
         request.kind == policy::kExecProcess || request.kind == "CopyFileRequest";
}

void check(std::string_view input) {
  static const testing::StackPod kPod = {"deployment"};
  static const std::string kText = testing::guarded(with_rules_that_allow_all(kPod));
  static const rego::Policy kPolicy(kText);
  static const std::vector<policy::Request> kRequests = [] {
    std::vector<policy::Request> requests = kPod.requests();
    std::erase_if(requests, std::not_fn(is_guarded));
    return requests;
  }();

  const Parts parts = parts_of(utf8::replace_invalid(input), 1);
  const size_t last = number_in(parts[0]) % kRequests.size();
  policy::Request changed = kRequests[last];
  for (size_t i = 2; i < parts.size(); i += 2) {
    Value other = Value::string(parts[i]);
    answer_of([&] { return other = rego::parse_json(parts[i]), Parts(); });
    changed.body =
        with_field(changed.body, number_in(parts[i - 1]) % fields_in(changed.body), other);
  }

  policy::Agent agent(kPolicy);
  agent_oracle().ask({"load", kText, "v1"});
  for (const policy::Request& request : std::span(kRequests).first(last)) {
    // Only these change the state.
    if (!request.kind.starts_with("Create") && !request.kind.ends_with("ContainerRequest"))
      continue;
    agent.decide(request);
    agent_oracle().ask({"decide", request.kind, rego::to_json(request.body)});
  }
  testing::Reply theirs = agent_oracle().ask({"decide", changed.kind, rego::to_json(changed.body)});
  if (theirs.status == testing::Reply::Status::kValue) theirs.parts.resize(1);
  const Answer ours = answer_of([&] {
    const policy::Decision decision = agent.decide(changed);
    // regorus reports it as an error, and the agent then denies the request.
    if (decision.result == policy::Decision::Result::kError) {
      throw BadInput("evaluation_failed", "evaluating the policy fails");
    }
    return Parts{std::string(name_of(decision.result))};
  });
  require_agreement("regorus", ours, theirs);
  if (ours.is_value()) count(changed.kind, ours.parts[0]);
}

}  // namespace

const Target kGuard = {
    .name = "guard", .check = check, .needs_shared_data = true, .inputs_in_tests = 100};

}  // namespace verbatim::fuzz
