// Changes every field of real requests. docs/reference/strict.md has the list of open ones.

#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <random>

#include "base/file.h"
#include "base/text.h"
#include "policy/agent.h"
#include "policy/audit/audit.h"
#include "policy/finding_types.h"
#include "policy/rego/value_json.h"
#include "policy/values.h"
#include "tests/support/expect.h"
#include "tests/support/process.h"
#include "tests/support/stack_pods.h"

namespace verbatim::testing {
namespace {

using rego::Value;
using enum Value::Type;

Words open_fields() {
  const std::string page = read_file(source_path("docs/reference/strict.md"));
  Words fields;
  for (const std::string& line :
       policy::split_at(page.substr(page.find("## What stays open")), '\n')) {
    if (!line.starts_with("| `")) continue;
    const Words parts = policy::split_at(line.substr(0, line.find(" | ")), '`');
    for (size_t i = 1; i < parts.size(); i += 2) fields.push_back(parts[i]);
  }
  return fields;
}

// These are on no list, whatever a pattern there covers.
bool is_open(const std::string& field, const Words& open) {
  for (const char* pinned : {"container-type]", "container-name]", "image-name]", "sandbox-id]"}) {
    if (field.ends_with(pinned)) return false;
  }
  return std::ranges::any_of(open, [&](const std::string& listed) {
    if (listed.ends_with("*]")) return field.starts_with(listed.substr(0, listed.size() - 2));
    return field == listed || field.starts_with(listed + ".") || field.starts_with(listed + "[");
  });
}

std::vector<Value> other_values(const Value& value) {
  const Value text = Value::string("x");
  if (value.is(kString)) return {Value::string(std::string(value.as_string()) + "x"), text};
  if (value.is(kBoolean)) return {Value::boolean(!value.is_truthy())};
  if (value.is(kNumber)) return {Value::count(7777)};
  if (value.is(kObject)) return {policy::with(value, {"x"}, text)};
  if (!value.is(kArray)) return {policy::with({}, {"x"}, text)};
  std::vector<Value> more(value.values().begin(), value.values().end());
  more.push_back(!more.empty() && more[0].is(kNumber) ? Value::count(7777) : text);
  return {Value::array(more)};
}

using Try = std::function<void(const std::string& field, const Value& changed)>;

// Calls `attempt` with each change of `value`, and each removal of an item.
void each_change(const Value& value, const std::string& field, const Try& attempt) {
  for (const Value& other : other_values(value)) attempt(field, other);
  for (size_t i = 0; value.is_collection() && i < value.values().size(); ++i) {
    const Value& part = value.values()[i];
    if (value.is(kObject)) {
      const std::string key(value.keys()[i].as_string());
      const std::string inner = field.ends_with("Annotations")
                                    ? fmt::format("{}[{}]", field, key)
                                    : fmt::format("{}{}{}", field, field.empty() ? "" : ".", key);
      each_change(part, inner, [&](const std::string& at, const Value& other) {
        attempt(at, policy::with(value, {key}, other));
      });
      continue;
    }
    const auto with_item = [&](const std::string& at, const Value& other) {
      std::vector<Value> items(value.values().begin(), value.values().end());
      items[i] = other;
      std::erase_if(items, std::not_fn(&Value::is_defined));
      attempt(at, Value::array(items));
    };
    const std::string_view name = field.ends_with("Env")
                                      ? policy::variable_name(policy::text_of(part))
                                      : policy::text_of(part["destination"]);
    const std::string inner = field + "[" + std::string(name) + "]";
    with_item(part["destination"].is_defined() ? "no " + inner : inner, {});
    each_change(part, inner, with_item);
  }
}

// Those that the audit does not call exact, or that it calls optional.
bool is_open_variable(const std::string& field, const policy::audit::Report& report,
                      const Value& body) {
  constexpr std::string_view kStart = "OCI.Process.Env[";
  if (!field.starts_with(kStart)) return false;
  const std::string name = field.substr(kStart.size(), field.size() - kStart.size() - 1);
  for (const auto& container : report.containers) {
    if (container.name != policy::text_of(body["OCI"]["Annotations"][policy::kContainerName]))
      continue;
    const auto listed =
        std::ranges::find(container.variables, name, &policy::audit::Variable::name);
    if (listed == container.variables.end() || listed->pin != policy::audit::Pin::kExact)
      return true;
  }
  return std::ranges::any_of(report.findings, [&](const auto& finding) {
    return finding.type() == policy::FindingType::kEnvOptional && finding.variable == name;
  });
}

// What the process gets. An earlier entry of a name, or a repeated group, makes no difference.
bool has_same_effect(const Value& changed, const Value& honest) {
  const auto effect = [](const Value& body) {
    std::map<std::string_view, std::string_view> last;
    for (const Value& entry : body["OCI"]["Process"]["Env"].values()) {
      last[policy::variable_name(policy::text_of(entry))] = policy::text_of(entry);
    }
    const Value& user = body["OCI"]["Process"]["User"];
    std::set<Value> groups(user["AdditionalGids"].values().begin(),
                           user["AdditionalGids"].values().end());
    groups.insert(user["GID"]);
    const Value rest = policy::with(policy::with(body, {"OCI", "Process", "Env"}, {}),
                                    {"OCI", "Process", "User", "AdditionalGids"}, {});
    return std::tuple(last, groups, rest);
  };
  return honest["OCI"].is_defined() && changed["OCI"]["Process"].is(kObject) &&
         effect(changed) == effect(honest);
}

class GuardFields : public ::testing::TestWithParam<bool> {};

TEST_P(GuardFields, EachChangeIsDeniedOrOnTheOpenList) {
  REQUIRE_SHARED_DATA();
  const Words open = open_fields();
  const bool tries_all = std::getenv("VERBATIM_EVERY_FIELD") != nullptr;
  std::mt19937 random(15);
  std::map<std::string, size_t> seen;
  std::map<std::string, std::string> unlisted;
  size_t tried = 0;
  for (const StackPod& pod : stack_pods()) {
    const std::string text = guarded(GetParam() ? with_rules_that_allow_all(pod) : pod.policy());
    const policy::audit::Report report = policy::audit::audit(text, {});
    const rego::Policy rules(text);
    rego::Evaluator evaluator(rules);
    policy::Agent agent(rules);
    for (const policy::Request& request : pod.requests()) {
      const Value data = agent.data();
      if (!agent.decide(request).allowed) continue;
      if (!request.kind.starts_with("Create") && request.kind != policy::kExecProcess) continue;
      each_change(request.body, "", [&](const std::string& field, const Value& changed) {
        if (!tries_all && seen[request.kind + field]++ >= 4 && random() % 64 != 0) return;
        ++tried;
        const Value answer = evaluator.query({{"agent_policy", request.kind}}, changed, data);
        const bool is_allowed =
            answer.is(kObject) ? answer["allowed"].is_truthy() : answer.is_truthy();
        if (is_allowed && !is_open(field, open) && !is_open_variable(field, report, request.body) &&
            !has_same_effect(changed, request.body)) {
          unlisted.emplace(request.kind + " " + field,
                           pod.name + ":" + std::to_string(request.line));
        }
      });
    }
  }
  for (const auto& [field, place] : unlisted) ADD_FAILURE() << field << " can change, in " << place;
  EXPECT_GT(tried, 1500U);
  std::cout << tried << " changes\n";
}

INSTANTIATE_TEST_SUITE_P(, GuardFields, ::testing::Bool(), [](const auto& row) {
  return row.param ? "OverRulesThatAllowAll" : "OverKatasRules";
});

}  // namespace
}  // namespace verbatim::testing
