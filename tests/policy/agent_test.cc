#include "policy/agent.h"

#include <map>

#include "policy/rego/value_json.h"
#include "policy/request_log.h"
#include "policy/state_patch.h"
#include "tests/support/expect.h"
#include "tests/support/probe.h"

namespace verbatim::testing {
namespace {

using namespace policy;
using rego::parse_json;
using rego::to_json;
using rego::Value;

Agent agent_for(const std::string& rules) {
  return Agent(rego::Policy("package agent_policy\n" + rules));
}

// Such as "denied", or "denied but served".
std::string ask(Agent& agent, const std::string& kind, const Value& body = Value::object({})) {
  const Decision decision = agent.decide({kind, body});
  const bool surprising = decision.allowed != (decision.result == Decision::Result::kAllowed);
  return std::string(name_of(decision.result)) + (surprising ? " but served" : "");
}

std::string set_policy(Agent& agent, const std::string& rules) {
  return ask(
      agent, "SetPolicyRequest",
      Value::object({{Value::string("policy"), Value::string("package agent_policy\n" + rules)}}));
}

constexpr const char* kOneOfEach = R"(
  Yes := true
  No := false
  Refused := {"allowed": false}
  Text := "true"
  Shapeless := {"allowed": 1}
  Broken := 1 + "a"
)";

TEST(Agent, OnlyTrueAllows) {
  Agent agent = agent_for(kOneOfEach);
  EXPECT_EQ(ask(agent, "Yes"), "allowed");
  EXPECT_EQ(ask(agent, "No"), "denied");
  EXPECT_EQ(ask(agent, "Refused"), "denied");
  EXPECT_EQ(ask(agent, "Missing"), "undefined");
  for (const char* kind : {"Text", "Shapeless", "Broken"})
    EXPECT_EQ(ask(agent, kind), "error") << kind;
}

TEST(Agent, FailingOpenCoversDenialsAndUndefinedButNotErrors) {
  Agent agent = agent_for(std::string(kOneOfEach) + "AllowRequestsFailingPolicy := true");
  EXPECT_EQ(ask(agent, "No"), "denied but served");
  EXPECT_EQ(ask(agent, "Missing"), "undefined but served");
  for (const char* kind : {"Text", "Shapeless", "Broken"})
    EXPECT_EQ(ask(agent, kind), "error") << kind;
}

TEST(Agent, OnlyAnAllowedResultChangesTheState) {
  Agent agent = agent_for(R"(Patch := input
                             Seen if data.pstate.k == [1, 2]
                             WithSet := {"allowed": true, "ops": {{"op": "add", "path": "/pstate/k", "value": {2, 1}}}})");
  const auto patch = [&](const char* json) { return ask(agent, "Patch", parse_json(json)); };
  EXPECT_EQ(patch(R"({"allowed":false,"ops":[{"op":"add","path":"/pstate/a","value":1}]})"),
            "denied");
  EXPECT_EQ(patch(R"({"allowed":false,"ops":[{"op":"add"}]})"), "error");
  EXPECT_EQ(patch(R"({"allowed":true,"ops":[{"op":"add","path":"/pstate/a","value":1},
                                            {"op":"remove","path":"/pstate/b"}]})"),
            "error");
  EXPECT_EQ(patch(R"({"allowed":true,"ops":null})"), "allowed");
  EXPECT_EQ(to_json(agent.pstate()), "{}");
  EXPECT_EQ(ask(agent, "WithSet"), "allowed");
  EXPECT_EQ(ask(agent, "Seen"), "allowed");
}

constexpr const char* kEmptyPatch = "Patch := {\"allowed\": true, \"ops\": []}\n";

TEST(Agent, ADefaultWithAKeyFailsEveryRequestAfterAPatch) {
  Agent agent = agent_for(std::string(kEmptyPatch) + "Yes := true\ndefault unused[\"k\"] := 1");
  EXPECT_EQ(ask(agent, "Yes"), "allowed");
  EXPECT_EQ(ask(agent, "Patch"), "allowed");
  EXPECT_EQ(ask(agent, "Yes"), "error");
  EXPECT_EQ(ask(agent, "Patch"), "error");
}

TEST(Agent, EachPatchRepeatsWhatRegorusDoesNotMarkAsDone) {
  for (const char* rules :
       {"f() := 1 if print(1)\nR if f", "default f(_) := print(1)\nR if f(1)"}) {
    Agent agent = agent_for(kEmptyPatch + std::string(rules));
    for (int expected = 1; expected <= 3; ++expected) {
      int prints = 0;
      const rego::Trace trace{[&](uint32_t, std::string_view) { ++prints; }};
      EXPECT_TRUE(agent.decide({"R", Value::object({})}, trace).allowed);
      EXPECT_EQ(prints, expected) << rules;
      EXPECT_EQ(ask(agent, "Patch"), "allowed");
    }
  }
}

TEST(Agent, SetPolicyReplacesRulesAndState) {
  Agent agent = agent_for(
      R"(SetPolicyRequest := {"allowed": true, "ops": [{"op": "add", "path": "/pstate/k", "value": 1}]}
                             Old := true)");
  EXPECT_EQ(set_policy(agent, "New := true\nSetPolicyRequest := false"), "allowed");
  EXPECT_EQ(to_json(agent.pstate()), "{}");
  EXPECT_EQ(ask(agent, "Old"), "undefined");
  EXPECT_EQ(set_policy(agent, "Old := true"), "denied");
  EXPECT_EQ(ask(agent, "New"), "allowed");
}

TEST(Agent, ABadNewPolicyLeavesNone) {
  Agent unparsed = agent_for("SetPolicyRequest := true\nOld := true");
  EXPECT_EQ(set_policy(unparsed, "New { true }"), "error");
  EXPECT_EQ(ask(unparsed, "Old"), "undefined");

  Agent uncompiled = agent_for("SetPolicyRequest := true");
  EXPECT_EQ(set_policy(uncompiled, "New := true\nOther if nowhere"), "allowed");
  EXPECT_EQ(ask(uncompiled, "New"), "error");
}

TEST(Agent, FailingOpenOutlivesItsPolicy) {
  Agent agent = agent_for("AllowRequestsFailingPolicy := true");
  EXPECT_EQ(set_policy(agent, "AllowRequestsFailingPolicy := false\nNo := false"),
            "undefined but served");
  EXPECT_EQ(ask(agent, "No"), "denied but served");
}

TEST(StatePatch, RefusesEndlessWork) {
  const Value operation = parse_json(R"({"op":"replace","path":"/0","value":1})");
  const StatePatch patch(Value::array(std::vector(1000, operation)));
  const Value state = Value::array(std::vector(20'000, Value::null()));
  EXPECT_EQ(refusal<CannotDecide>([&] { return patch.applied_to(state); }).reason(), "rego_limit");
}

TEST(StatePatch, FollowsRfc6902) {
  const std::pair<const char*, const char*> cases[] = {
      {R"({"op":"add","path":"/a/1","value":9})", R"({"a":[1,9,2]})"},
      {R"({"op":"add","path":"/a/-","value":9})", R"({"a":[1,2,9]})"},
      {R"({"op":"add","path":"/x~1y~0","value":null})", R"({"a":[1,2],"x/y~":null})"},
      {R"({"op":"replace","path":"/a/0","value":9})", R"({"a":[9,2]})"},
      {R"({"op":"replace","path":"","value":9})", "9"},
      {R"({"op":"remove","path":"/a/0"})", R"({"a":[2]})"},
      {R"({"op":"move","from":"/a","path":"/ab"})", R"({"ab":[1,2]})"},
      {R"({"op":"copy","from":"/a/1","path":"/b"})", R"({"a":[1,2],"b":2})"},
      {R"({"op":"test","path":"/a/1","value":2})", R"({"a":[1,2]})"},
      {R"({"op":"test","path":"/a/1","value":3})", "patch_failed"},
      {R"({"op":"add","path":"/a/3","value":9})", "patch_failed"},
      {R"({"op":"add","path":"/a/01","value":9})", "patch_failed"},
      {R"({"op":"add","path":"/b/c","value":9})", "patch_failed"},
      {R"({"op":"add","path":"/a/0/c","value":9})", "patch_failed"},
      {R"({"op":"replace","path":"/b","value":9})", "patch_failed"},
      {R"({"op":"remove","path":"/a/-"})", "patch_failed"},
      {R"({"op":"remove","path":""})", "patch_failed"},
      {R"({"op":"move","from":"/a","path":"/a/0"})", "patch_failed"},
      {R"({"op":"add","path":"a","value":9})", "patch_syntax"},
      {R"({"op":"add","path":"/~2","value":9})", "patch_syntax"},
      {R"({"op":"copy","path":"/b"})", "patch_syntax"},
      {R"({"op":"Remove","path":"/a"})", "patch_syntax"},
      {R"(["remove","/a"])", "patch_unsupported"},
  };
  for (const auto& [operation, expected] : cases) {
    try {
      const StatePatch patch(Value::array({parse_json(operation)}));
      EXPECT_EQ(to_json(patch.applied_to(parse_json(R"({"a":[1,2]})"))), expected) << operation;
    } catch (const Error& error) {
      EXPECT_EQ(error.reason(), expected) << operation;
    }
  }
}

std::string summary_of(std::string_view log) {
  std::string summary;
  for (const Request& request : read_request_log(log)) {
    summary += std::to_string(request.line) + request.kind + to_json(request.body) + " ";
  }
  return summary;
}

TEST(RequestLog, TakesBothFormsAsPeopleSaveThem) {
  EXPECT_EQ(summary_of("\xEF\xBB\xBF{\"kind\":\"A\",\"request\":{}}\r\n\r\n{\n \"request\": "
                       "{\"x\": 1},\n \"kind\": \"B\"\n}"),
            "1A{} 3B{\"x\":1} ");
  EXPECT_EQ(summary_of("# one\n[\"ep\":\"A\",{}], // two\r[\"ep\":\"B\",{}]\n# end"), "2A{} 2B{} ");
  EXPECT_EQ(summary_of("[\"ep\":\"A\",{}],\n\n[\"ep\":\"B\",{\"x\":1}]"), "1A{} 3B{\"x\":1} ");
}

TEST(RequestLog, DropsLoggedResultsButNoRequest) {
  EXPECT_EQ(summary_of(R"({"kind":"A","request":{}}
                          {"kind":"A","request":{"allowed":true,"ops":[]}}
                          {"kind":"A","request":{"allowed":true}}
                          {"kind":"A","request":{"allowed":true,"OCI":1}}
                          {"kind":"B","request":{"allowed":true}})"),
            R"(1A{} 3A{"allowed":true} 4A{"OCI":1,"allowed":true} 5B{"allowed":true} )");
}

TEST(RequestLog, NamesTheLineOfAFault) {
  const std::pair<const char*, const char*> cases[] = {
      {"{\"kind\":\"A\",\"request\":{\"cut", "json_syntax"},
      {"{\"kind\":\"A.b\",\"request\":{}}", "log_kind"},
      {"{\"request\":{}}", "log_kind"},
      {"{\"kind\":\"A\",\"request\":[]}", "log_request"},
      {"[\"ep\":\"A\",{}", "log_syntax"},
      {"level=debug", "log_syntax"},
  };
  for (const auto& [text, reason] : cases) {
    const std::string log = std::string("{\"kind\":\"A\",\"request\":{}}\n") + text;
    const BadInput error = refusal([&] { return read_request_log(log); });
    EXPECT_EQ(error.reason(), reason) << text;
    EXPECT_TRUE(std::string_view(error.what()).starts_with("line 2")) << error.what();
  }
  EXPECT_EQ(refusal([] { return read_request_log(" \n"); }).reason(), "log_empty");
}

TEST(Agent, GivesRegorusVerdictOnEveryLooseEnvironmentCase) {
  REQUIRE_SHARED_DATA();
  const std::string rules = probe_rules();
  const Value data = parse_json(read_shared("probe/policy_data.json"));
  const std::vector<Request> requests = read_request_log(read_shared("probe/allowed.jsonl"));
  const std::string cases = read_shared("probe/loose-env.jsonl");
  const std::map<std::string_view, Decision::Result> results = {
      {"allow", Decision::Result::kAllowed},
      {"deny", Decision::Result::kDenied},
      {"error", Decision::Result::kError}};
  size_t count = 0;
  for (size_t at = 0; cases.find('{', at) != cases.npos; ++count) {
    const Value test = rego::parse_json_at(cases, at);
    Request request =
        requests.at(static_cast<size_t>(test["base_request"].as_number().as_int64().value()));
    request.body = StatePatch(test["request_patch"]).applied_to(request.body);
    const rego::Policy policy(rules + to_json(StatePatch(test["policy_patch"]).applied_to(data)));
    // With a trace, every definition runs; without, some are skipped.
    for (const rego::Trace& trace :
         {rego::Trace{}, rego::Trace{[](uint32_t, std::string_view) {}}}) {
      const Decision decision = Agent(policy, test["pstate"]).decide(request, trace);
      EXPECT_EQ(decision.result, results.at(test["verdict"].as_string()))
          << to_json(test["group"]) << to_json(test["name"]) << decision.error;
    }
  }
  EXPECT_EQ(count, 103U);
}

}  // namespace
}  // namespace verbatim::testing
