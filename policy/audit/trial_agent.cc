#include "policy/audit/trial_agent.h"

#include <fmt/core.h>

#include <algorithm>

#include "policy/harden/known_rules.h"
#include "policy/values.h"

namespace verbatim::policy::audit {
namespace {

using rego::Value;

// The focused data travels in each request. Known rules read only the fields that they name.
constexpr std::string_view kDataField = "policy_data of the audit";

}  // namespace

bool admits(const rego::Policy& policy, std::span<const Request> requests) {
  return TrialAgent(policy).admits(requests);
}

rego::Policy without_policy_data(const rego::Outline& outline) {
  const rego::Location where = data_rule_of(outline)->value->where;
  std::string text(outline.text());
  text.replace(where.begin, where.end - where.begin, fmt::format("input[\"{}\"]", kDataField));
  return rego::Policy(text, outline.policy().dialect());
}

TrialAgent::TrialAgent(rego::Policy policy, rego::Policy rules)
    : policy_(std::move(policy)), agent_(std::move(rules)), focused_data_(Value()) {}

void TrialAgent::focus(const model::PolicyData& data,
                       std::span<const model::Container* const> containers) {
  if (!focused_data_) return;
  // An object, so that each container keeps its index.
  std::vector<Value::Member> members;
  for (const model::Container* container : containers) {
    members.emplace_back(Value::count(container->index), container->listed);
  }
  focused_data_ = with(data.listed, {"containers"}, Value::object(members));
}

bool TrialAgent::admits(std::span<const Request> requests) {
  agent_.restart();
  return std::ranges::all_of(requests, [&](Request request) {
    if (focused_data_) request.body = with(request.body, {kDataField}, *focused_data_);
    return agent_.decide(request).result == Decision::Result::kAllowed;
  });
}

}  // namespace verbatim::policy::audit
