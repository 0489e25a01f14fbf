// Changes one field at a time in real create requests, and asks whether the first cause names it.

#include <cstdlib>
#include <iostream>

#include "policy/explain/explainer.h"
#include "policy/policy_data.h"
#include "policy/rego/value_json.h"
#include "tests/policy/pods.h"
#include "tests/support/expect.h"

namespace verbatim::testing {
namespace {

using diagnosis::PlacePointer;
using rego::Value;

void collect_leaves(const PlacePointer& place, std::vector<PlacePointer>& leaves) {
  if (place->value.values().empty()) leaves.push_back(place);
  for (size_t i = 0; i < place->value.values().size(); ++i) {
    collect_leaves(part_of(place, diagnosis::key_at(place->value, i)), leaves);
  }
}

// For a string, both a slip and something quite different.
std::vector<Value> other_values(const Value& value) {
  switch (value.type()) {
    case Value::Type::kString:
      return {Value::string(std::string(value.as_string()) + "~"), Value::string("other")};
    case Value::Type::kNumber:
      return {Value::integer(*value.as_number().as_int64() + 1000)};
    case Value::Type::kBoolean:
      return {Value::boolean(!value.is_truthy())};
    case Value::Type::kArray:
      return {rego::parse_json(R"(["other"])")};
    default:
      return {rego::parse_json(R"({"other": "1"})")};
  }
}

Value request_with(const PlacePointer& place, const Value& value) {
  if (!place->parent) return value;
  const Value& whole = place->parent->value;
  if (whole.is(Value::Type::kObject)) {
    std::vector<Value::Member> members = whole.members();
    members.emplace_back(place->key, value);
    return request_with(place->parent, Value::object(members));
  }
  std::vector<Value> items(whole.values().begin(), whole.values().end());
  items.at(static_cast<size_t>(*place->key.as_number().as_int64())) = value;
  return request_with(place->parent, Value::array(items));
}

// The field itself, or what was put into it. Where the rules compare a list of scalars as a whole,
// that list counts too, since the cause then shows both lists.
bool names(const std::string& field, const PlacePointer& changed) {
  const std::string text = changed->text();
  if (field == text || field.starts_with(text + "[") || field.starts_with(text + ".")) return true;
  return changed->parent->value.is(Value::Type::kArray) && field == changed->parent->text();
}

struct Tally {
  size_t tried = 0;
  size_t denied = 0;
  size_t named = 0;
  std::string misses;
};

void change_each_field(const policy::Explainer& explainer, const Value& pstate,
                       const policy::Request& honest, size_t stride, Tally& tally) {
  std::vector<PlacePointer> leaves;
  collect_leaves(diagnosis::InputIndex(honest.body).top(), leaves);
  policy::Agent agent(explainer.policy(), pstate);
  for (const PlacePointer& leaf : leaves) {
    for (const Value& value : other_values(leaf->value)) {
      if (tally.tried++ % stride != 0) continue;
      const policy::Request request = {honest.kind, request_with(leaf, value)};
      const policy::Decision decision = agent.decide(request);
      if (decision.allowed) {
        if (agent.pstate() != pstate) agent = policy::Agent(explainer.policy(), pstate);
        continue;
      }
      ++tally.denied;
      const std::string field =
          explainer.explain(request, decision, agent.data()).causes.at(0).field;
      if (names(field, leaf)) {
        ++tally.named;
      } else {
        tally.misses += leaf->text() + " was blamed on " + field + "\n";
      }
    }
  }
}

TEST(Explain, TheFirstCauseNamesTheChangedField) {
  REQUIRE_SHARED_DATA();
  // A prime, so that each request has other fields changed.
  const size_t stride = std::getenv("VERBATIM_EVERY_FIELD") != nullptr ? 1 : 11;
  Tally tally;
  for (const HonestPod& pod : honest_pods()) {
    const policy::Explainer explainer{rego::Policy(pod.policy)};
    policy::Agent agent(explainer.policy());
    for (const policy::Request& request : pod.requests()) {
      if (request.kind != policy::kCreateContainer) continue;
      change_each_field(explainer, agent.pstate(), request, stride, tally);
      ASSERT_TRUE(agent.decide(request).allowed) << pod.name;
    }
  }
  std::cout << tally.named << " of " << tally.denied << " denied changes are named\n"
            << tally.misses;
  EXPECT_GT(tally.denied * stride, 5000U);
  EXPECT_GE(tally.named * 100, tally.denied * 95);
}

}  // namespace
}  // namespace verbatim::testing
