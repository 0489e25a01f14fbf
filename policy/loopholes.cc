// The agent itself is asked. One "yes" proves that a policy can be replaced, but one "no" proves
// the opposite only if the rule cannot see the request or the state, which the compiled code shows.

#include "policy/loopholes.h"

#include <algorithm>
#include <set>
#include <span>

#include "base/escape.h"
#include "policy/agent.h"
#include "policy/finding_types.h"
#include "policy/rego/code.h"

namespace verbatim::policy {
namespace {

namespace code = rego::code;
using rego::Value;
using enum FindingType;

constexpr std::string_view kSetPolicy = "SetPolicyRequest";

// Follows a rule through all the rules and functions that it can use.
class InputSearch {
 public:
  explicit InputSearch(const code::Program& program) : program_(program) {}

  bool can_vary(std::span<const Value> rule) {
    for (code::Index index = 0; index < program_.definitions.size(); ++index) {
      const std::vector<Value>& path = program_.definitions[index].path;
      const auto shared = static_cast<ptrdiff_t>(std::min(path.size(), rule.size()));
      if (std::equal(path.begin(), path.begin() + shared, rule.begin())) reach({index});
    }
    while (!pending_.empty() && !found_) {
      const code::Definition& definition = program_.definitions[pending_.back()];
      pending_.pop_back();
      visit(definition.parameters);
      visit(definition.bodies);
    }
    return found_;
  }

 private:
  void reach(const std::vector<code::Index>& definitions) {
    for (const code::Index index : definitions) {
      if (reached_.insert(index).second) pending_.push_back(index);
    }
  }

  template <typename Node>
  void visit(const std::vector<Node>& nodes) {
    for (const Node& node : nodes) visit(node);
  }

  void visit(const code::Body& body) {
    visit(body.steps);
    visit(body.head_loops);
    if (body.key) visit(*body.key);
    if (body.value) visit(*body.value);
  }

  void visit(const code::Step& step) {
    visit(step.terms);
    visit(step.patterns);
    visit(step.body);
  }

  void visit(const code::Pattern& pattern) {
    visit(pattern.terms);
    visit(pattern.parts);
  }

  void visit(const code::Expression& expression) {
    using enum code::Expression::Kind;
    const auto kind = expression.kind;
    found_ |= kind == kInput || kind == kData || kind == kDataIndex || kind == kUnsupported;
    if (kind == kRule) {
      const code::Group& group = program_.groups[program_.groups[expression.index].root];
      reach(group.definitions);
      reach(group.defaults);
    } else if (kind == kCall) {
      reach(program_.functions[expression.index].definitions);
      reach(program_.functions[expression.index].defaults);
    }
    visit(expression.parts);
    visit(expression.body);
  }

  const code::Program& program_;
  std::set<code::Index> reached_;
  std::vector<code::Index> pending_;
  bool found_ = false;
};

Loophole loophole(FindingType type, std::string message, std::vector<Request> example = {}) {
  return {std::string(id_of(type)), std::move(message), std::move(example)};
}

std::vector<Loophole> examine(const rego::Policy& policy) {
  Agent agent(policy);
  const Request replace = {
      std::string(kSetPolicy),
      Value::object({{Value::string("policy"), Value::string("package agent_policy\n")}})};
  if (agent.allows_failures()) {
    return {
        loophole(kPolicyNotEnforced,
                 "AllowRequestsFailingPolicy is true: the agent serves what the policy denies, and "
                 "lets the host replace the policy",
                 {replace})};
  }

  if (agent.decide(replace).result == Decision::Result::kAllowed) {
    return {
        loophole(kPolicyReplaceable,
                 "the policy allows SetPolicyRequest: the host can replace it after attestation",
                 {replace})};
  }
  const std::vector<Value> rule = {Value::string("agent_policy"), Value::string(kSetPolicy)};
  if (InputSearch(policy.program()).can_vary(rule)) {
    return {
        loophole(kPolicyMayBeReplaceable,
                 "SetPolicyRequest depends on the request or the state: the host may be able to "
                 "replace the policy after attestation")};
  }
  if (policy.package() != "data.agent_policy") {
    return {loophole(kPolicyNotForKata,
                     "the policy's package is " + quote_start(policy.package()) +
                         ", not Kata's; whether its agent enforces and keeps it is not known")};
  }
  return {};
}

}  // namespace

FindingType Loophole::type() const { return finding_type_with_id(id); }

std::vector<Loophole> find_loopholes(const std::optional<std::string>& policy) {
  if (!policy) {
    return {
        loophole(kPolicyAbsent, "the init-data holds no policy, so the guest image's own applies")};
  }
  try {
    return examine(rego::Policy(*policy));
  } catch (const Error& error) {
    return {loophole(
        kPolicyUndecided,
        std::string("cannot tell whether the policy is enforced and kept: ") + error.what())};
  }
}

}  // namespace verbatim::policy
