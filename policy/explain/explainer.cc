#include "policy/explain/explainer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <set>

#include "base/escape.h"
#include "policy/explain/known_faults.h"
#include "policy/explain/unshown.h"
#include "policy/explain/wording.h"
#include "policy/guard/guard.h"
#include "policy/harden/known_rules.h"
#include "policy/model/policy_data.h"
#include "policy/values.h"

namespace verbatim::policy {
namespace {

using diagnosis::Place;
using diagnosis::PlacePointer;
using rego::Value;

// A sandbox keeps the namespace of its first request. A later request shows it only in a variable.
std::string likeliest_namespace(const model::Container& container, const Request& request) {
  if (!container.pod_namespace.empty()) return container.pod_namespace;
  for (const std::string& wanted : container.process.environment) {
    if (variable_value(wanted) != kNamespacePlaceholder) continue;
    for (const Value& entry : request.body["process"]["Env"].values()) {
      if (variable_name(text_of(entry)) != variable_name(wanted)) continue;
      return std::string(variable_value(text_of(entry)));
    }
  }
  return "default";
}

// An item too many fails both a count and a test of that item. Scalars after it seem wrong as well,
// so there the list says it best; an object speaks for itself.
void merge_counts(std::vector<diagnosis::Mismatch>& mismatches) {
  std::set<std::string> counted;
  for (const diagnosis::Mismatch& mismatch : mismatches) {
    if (mismatch.is_of_size) counted.insert(mismatch.field->text());
  }
  std::set<std::string> told_by_item;
  std::erase_if(mismatches, [&](const diagnosis::Mismatch& mismatch) {
    const PlacePointer list = mismatch.field ? mismatch.field->parent : nullptr;
    if (!list || !counted.contains(list->text())) return false;
    if (mismatch.found.is_collection()) told_by_item.insert(list->text());
    return !mismatch.found.is_collection();
  });
  std::erase_if(mismatches, [&](const diagnosis::Mismatch& mismatch) {
    return mismatch.is_of_size && told_by_item.contains(mismatch.field->text());
  });
}

// The agent of Microsoft's fork sends each variable twice, and the list says it best.
void drop_copies_in_map(std::vector<diagnosis::Mismatch>& mismatches) {
  std::set<std::string_view> names;
  for (const diagnosis::Mismatch& mismatch : mismatches) {
    const PlacePointer& field = mismatch.field;
    if (field && field->parent && text_of(field->parent->key) == "Env")
      names.insert(variable_name(text_of(field->value)));
  }
  std::erase_if(mismatches, [&](const diagnosis::Mismatch& mismatch) {
    const PlacePointer& field = mismatch.field;
    return field && field->parent && text_of(field->parent->key) == "env_map" &&
           names.contains(text_of(field->key));
  });
}

// Of a request that is known only in part, a field that seems to be missing proves nothing.
void keep_shown_causes(const Request& request, std::vector<Cause>& causes) {
  std::erase_if(causes, [&](const Cause& cause) {
    return !cause.field.empty() && !request.body[cause.field].is_defined();
  });
  if (!causes.empty()) return;
  throw CannotDecide("request_not_shown",
                     fmt::format("the message does not show enough of its {}; give the guest's "
                                 "policy log, which the agent writes at debug level",
                                 request.kind));
}

Explanation expanded(const std::string& objection, const Request& request) {
  Cause cause = {.problem = "the guard objects: " + printable(objection)};
  if (const guard::Fault* fault = guard::fault_of(objection)) {
    if (request.kind == kCreateContainer) cause.field = fault->field;
    cause.change = fault->change;
  }
  return {
      .container_name = std::string(text_of(request.body["OCI"]["Annotations"][kContainerName])),
      .causes = {std::move(cause)}};
}

}  // namespace

Explainer::Explainer(const rego::Policy& policy)
    : outline_(policy), policy_data_(std::make_shared<model::PolicyData>(policy)) {
  const std::optional<guard::Found> found = guard::find_guard(outline_);
  if (!found) return;
  const rego::ast::Rule& data = *data_rule_of(found->original);
  std::string text(found->original.text());
  text.insert(data.head.where.begin, data_rule_of(outline_)->head.where.line - data.head.where.line,
              '\n');
  unguarded_ = std::make_shared<Explainer>(rego::Policy(text, policy.dialect()));
}

diagnosis::Diagnosis Explainer::diagnose(const Request& request, const Value& data) const {
  const std::array<std::string_view, 2> path = {"agent_policy", request.kind};
  return diagnosis::diagnose(policy(), path, request.body, data,
                             fmt::format("OCI.Annotations[\"{}\"]", kContainerName));
}

PlacePointer Explainer::container_at(const Value& index) const {
  if (!policy_data_->has_container_list) return nullptr;
  const auto top = std::make_shared<const Place>(
      Place{Place::Root::kRule, nullptr, Value::string(kPolicyData), policy_data_->listed});
  const PlacePointer container = part_of(part_of(top, Value::string("containers")), index);
  return container->value.is_defined() ? container : nullptr;
}

Cause Explainer::cause_without_statement(const Request& request, const Decision& decision) const {
  if (decision.result == Decision::Result::kError) {
    return {.problem = "evaluating the policy fails: " + decision.error,
            .change =
                "mend the policy; in a generated one, look for two containers or two mounts "
                "that both fit the request"};
  }
  const rego::ast::Rule* rule = outline_.rule_named(request.kind);
  if (rule == nullptr) {
    return {.problem = "the policy has no rule for this kind of request",
            .change = "use a policy that was made for this version of Kata"};
  }
  return {.problem = "the policy allows no request of this kind",
          .rule = request.kind,
          .statement = "its value is not true",
          .line = rule->head.where.line,
          .change = "only another policy can allow this request"};
}

Explanation Explainer::explain(const Request& request, const Decision& decision,
                               const Value& data) const {
  if (unguarded_ && decision.result == Decision::Result::kDenied) {
    const std::string objection = guard::objection_to(policy(), request, data);
    return objection.empty() ? unguarded_->explain(request, decision, data)
                             : expanded(objection, request);
  }
  Explanation explanation;
  diagnosis::Diagnosis found;
  if (decision.result != Decision::Result::kError) found = diagnose(request, data);

  const bool chose_container = found.chosen && found.chosen->parent &&
                               found.chosen->parent->text() == "policy_data.containers";
  const PlacePointer container = container_at(
      chose_container ? found.chosen->key : data["pstate"][request.body["container_id"]]);
  if (container) {
    explanation.container = static_cast<size_t>(container->key.as_number().as_int64().value_or(0));
    explanation.container_name = policy_data_->containers.at(*explanation.container).name;
  }
  merge_counts(found.mismatches);
  drop_copies_in_map(found.mismatches);
  // One wrong field can fail several statements, and the first says it best.
  std::set<std::string> seen;
  for (diagnosis::Mismatch& mismatch : found.mismatches) {
    const bool is_of_list = mismatch.kind == diagnosis::Mismatch::Kind::kLacks;
    Cause cause = cause_of(std::move(mismatch), container, outline_);
    name_known_fault(container ? &policy_data_->containers.at(*explanation.container) : nullptr,
                     cause);
    const auto is_same_slip = [&](const Cause& other) {
      return other.found == cause.found && other.wanted == cause.wanted;
    };
    if (is_of_list && cause.found.is_defined() &&
        std::ranges::any_of(explanation.causes, is_same_slip))
      continue;
    const std::string_view item = is_of_list ? text_of(cause.wanted) : "";
    if (seen.insert(cause.field + '\n' + std::string(item)).second) {
      explanation.causes.push_back(std::move(cause));
    }
  }
  // Such as `Request := false`, which has no more to say than that.
  const bool is_constant =
      explanation.causes.size() == 1 && explanation.causes[0].statement == "false";
  if (is_constant) explanation.causes.clear();
  if (explanation.causes.empty()) {
    explanation.causes.push_back(cause_without_statement(request, decision));
  }
  if (decision.allowed) {
    explanation.notes.emplace_back("AllowRequestsFailingPolicy is on, so the agent goes on anyway");
  }
  return explanation;
}

Value Explainer::likeliest_state(const Request& request,
                                 std::vector<std::string>& assumptions) const {
  const Value& id = request.body["container_id"];
  const std::vector<model::Container>& containers = policy_data_->containers;
  if (request.kind == kCreateContainer || !id.is(Value::Type::kString) || containers.empty()) {
    assumptions.emplace_back("no earlier request to this sandbox conflicts with this one");
    return Value::object({});
  }
  Value best;
  std::string_view name;
  double nearest = std::numeric_limits<double>::infinity();
  for (size_t i = 0; i < containers.size(); ++i) {
    const Value state = Value::object(
        {{id, Value::count(i)},
         {Value::string("namespace"), Value::string(likeliest_namespace(containers[i], request))}});
    const Decision decision = Agent(policy(), state).decide(request);
    // Nobody means the pause container where another fits as well.
    double distance = containers[i].is_pause ? 0.01 : 0;
    if (decision.result == Decision::Result::kError) {
      distance += std::numeric_limits<float>::max();
    } else if (decision.result != Decision::Result::kAllowed) {
      distance += 1 + diagnose(request, with({}, {"pstate"}, state)).distance;
    }
    if (distance >= nearest) continue;
    nearest = distance;
    best = state;
    name = containers[i].name;
  }
  assumptions.push_back(fmt::format(
      "the request is for the container that fits it best, {}, running in the namespace {}",
      quote_start(name), quote_start(text_of(best["namespace"]))));
  return best;
}

std::vector<std::string> Explainer::notes_without_request(const Denial& denial) const {
  return notes_on_unshown(unguarded_ ? unguarded_->outline_ : outline_, denial);
}

Explainer::Verdict Explainer::judge_alone(const Denial& denial) const {
  const Request& request = denial.request;
  if (unguarded_ && !denial.objection.empty()) {
    return {{Decision::Result::kDenied}, expanded(denial.objection, request)};
  }
  if (unguarded_) {
    // An error without an objection came from the other rules. A bare request shows neither.
    Verdict verdict = unguarded_->judge_alone(denial);
    if (verdict.decision.result != Decision::Result::kAllowed) return verdict;
    throw CannotDecide(
        "request_not_shown",
        "the rules under the guard allow this request, and the guard's answer depends "
        "on earlier ones; give the agent's error, or the guest's policy log");
  }
  if (!denial.is_whole && denial.request.body.values().empty() &&
      is_from_another_policy(outline_, denial)) {
    throw CannotDecide(
        "request_not_shown",
        "the guest had another policy than this one; compare its digest with the pod's");
  }
  std::vector<std::string> assumptions = denial.guesses;
  Agent agent(policy(), likeliest_state(request, assumptions));
  Verdict verdict{agent.decide(request)};
  Explanation& explanation = verdict.explanation;
  if (verdict.decision.result != Decision::Result::kAllowed) {
    explanation = explain(request, verdict.decision, agent.data());
    if (!denial.is_whole) keep_shown_causes(request, explanation.causes);
  }
  explanation.assumptions = std::move(assumptions);
  if (denial.printed_at != 0 && !prints_at(outline_, denial.printed_at)) {
    explanation.notes.push_back(
        fmt::format("the guest's policy printed at line {} and this one does not, so they are not "
                    "the same text",
                    denial.printed_at));
  }
  return verdict;
}

const Explainer& AgentExplainer::of(const rego::Policy& policy) {
  if (!explainer_ || &explainer_->policy().program() != &policy.program()) {
    explainer_.emplace(policy);
  }
  return *explainer_;
}

Explanation AgentExplainer::explain(const Agent& agent, const Request& request,
                                    const Decision& decision) {
  if (decision.result == Decision::Result::kAllowed) return {};
  if (agent.policy() == nullptr) {
    return {.causes = {{.problem = "a SetPolicyRequest has left the agent without a policy",
                        .change = "send a policy that the agent can load"}}};
  }
  // The policy that decided it is gone.
  if (decision.allowed && request.kind == "SetPolicyRequest") return {};
  try {
    return of(*agent.policy()).explain(request, decision, agent.data());
  } catch (const Error& error) {
    return {.notes = {std::string("the causes could not be found: ") + error.what()}};
  }
}

}  // namespace verbatim::policy
