#include "policy/explain/explainer.h"

#include <algorithm>

#include "policy/policy_data.h"
#include "policy/rego/value_json.h"
#include "policy/state_patch.h"
#include "tests/policy/pods.h"
#include "tests/support/expect.h"

namespace verbatim::testing {
namespace {

using policy::Explanation;

std::string text_of_lines(const Explanation& explanation) {
  std::string text;
  for (const std::string& line : lines_of(explanation)) text += line + "\n";
  return text;
}

Explanation explain_alone(const std::string& rules, const std::string& input) {
  const policy::Explainer explainer{rego::Policy("package agent_policy\n" + rules)};
  return explainer.judge_alone({{"R", rego::parse_json(input)}}).explanation;
}

// The probe's create (1) or exec (2) request after a JSON Patch, with nothing known of the state.
Explanation explain_probe(size_t number, const std::string& patch) {
  static const HonestPod kPod = probe_pod();
  static const policy::Explainer kExplainer{rego::Policy(kPod.policy)};
  policy::Request request = kPod.requests().at(number);
  request.body = policy::StatePatch(rego::parse_json("[" + patch + "]")).applied_to(request.body);
  return kExplainer.judge_alone({request}).explanation;
}

std::string put(const char* operation, const std::string& path, const std::string& json) {
  return R"({"op": ")" + std::string(operation) + R"(", "path": ")" + path + R"(", "value": )" +
         json + "}";
}

TEST(Explainer, FindsTheOneCauseUnderEachKindOfRule) {
  REQUIRE_SHARED_DATA();
  const struct {
    size_t request;
    std::string patch;
    std::string cause;
  } cases[] = {
      {1, put("replace", "/OCI/Version", R"("1.2.0")"), "OCI.Version: it differs"},
      {1, put("add", "/OCI/Process/User/AdditionalGids/-", "123"),
       "OCI.Process.User.AdditionalGids: the request adds 123"},
      {1, put("add", "/OCI/Process/Env/-", R"("LD_PRELOAD=/x")"),
       "OCI.Process.Env[19] (LD_PRELOAD): the policy neither lists it"},
      {1, put("add", "/OCI/Process/Env/-", R"("A_SERVICE_PORT=80x")"),
       R"((A_SERVICE_PORT): it stops matching the policy's pattern at "x")"},
      {1, put("replace", "/OCI/Process/Env/9", R"("T_UNICODE_WS=nbsp\u2003")"),
       R"(the request lacks the white space "\u{a0}" after byte 13)"},
      {1, put("add", "/OCI/Process/Args/1", R"("-u")"),
       R"(OCI.Process.Args: the request adds "-u")"},
      {1, put("replace", "/OCI/Mounts/7/options/2", R"("ro")"),
       "OCI.Mounts[7].options[2] (/etc/hosts)"},
      {1,
       put("add", "/OCI/Mounts/-",
           R"({"destination":"/x","source":"/y","type_":"z","options":[]})"),
       "OCI.Mounts[12] (/x): nothing in the policy admits it"},
      {1, put("add", "/OCI/Annotations/a.b", R"("1")"),
       R"(OCI.Annotations["a.b"]: nothing in the policy admits it)"},
      {1, put("add", "/OCI/Linux/Sysctl/a.b", R"("1")"),
       R"(OCI.Linux.Sysctl["a.b"]: nothing in the policy admits it)"},
      {1, R"({"op": "remove", "path": "/OCI/Linux/MaskedPaths/0"})",
       "OCI.Linux.MaskedPaths: it lacks an item"},
      {1, R"({"op": "remove", "path": "/OCI/Process/Cwd"})", "Cwd: the request has no such field"},
      {2, put("replace", "/process/Args", R"(["sh"])"), "allowed_commands"},
      {2, put("replace", "/process/User/UID", "5"), "process.User.UID: it differs"},
  };
  for (const auto& [request, patch, cause] : cases) {
    const Explanation explanation = explain_probe(request, patch);
    EXPECT_EQ(explanation.container_name, "probe") << patch;
    EXPECT_EQ(explanation.causes.size(), 1U) << text_of_lines(explanation);
    EXPECT_CONTAINS(text_of_lines(explanation), cause);
  }
}

TEST(Explainer, ReportsIndependentCausesTogether) {
  REQUIRE_SHARED_DATA();
  const Explanation explanation =
      explain_probe(1, put("replace", "/OCI/Version", R"("1")") + "," +
                           put("replace", "/OCI/Process/User/UID", "1") + "," +
                           put("replace", "/OCI/Process/Env/0", R"("PATH=/")") + "," +
                           put("replace", "/OCI/Process/Env/5", R"("T_TRAILING_NL=value")"));
  std::vector<std::string> fields;
  std::ranges::transform(explanation.causes, std::back_inserter(fields), &policy::Cause::field);
  EXPECT_EQ(fields, (Words{"OCI.Version", "OCI.Process.User.UID", "OCI.Process.Env[0]",
                           "OCI.Process.Env[5]"}));
}

TEST(Explainer, SaysWhichContainerItAssumedForAnExec) {
  REQUIRE_SHARED_DATA();
  const Explanation explanation = explain_probe(2, put("replace", "/process/Cwd", R"("/x")"));
  EXPECT_CONTAINS(explanation.assumptions.at(0), R"(fits it best, "probe")");
}

TEST(Explainer, FollowsRulesThatAreNotKatas) {
  const Explanation explanation = explain_alone(R"(default R := false
R if {
  some plan in plans
  plan.size == input.size
  fits(plan, input.zone)
}
fits(plan, zone) if plan.zone == zone
plans := [{"size": 1, "zone": "north"},
          {"size": 2, "zone": "south"}])",
                                                R"({"size": 2, "zone": "south "})");
  ASSERT_EQ(explanation.causes.size(), 1U);
  const policy::Cause& cause = explanation.causes[0];
  EXPECT_EQ(cause.field, "zone");
  EXPECT_EQ(cause.problem, R"(the request adds the white space " " at the end)");
  EXPECT_EQ(cause.statement, "plan.zone == zone");
  EXPECT_EQ(cause.line, 8U);
  EXPECT_EQ(cause.wanted_from, "plans[1].zone");
  EXPECT_EQ(cause.wanted_line, 10U);
}

TEST(Explainer, BlamesTheStateWhereItConflicts) {
  REQUIRE_SHARED_DATA();
  const HonestPod pod = probe_pod();
  policy::Agent agent(rego::Policy(pod.policy), rego::parse_json(R"({"namespace": "other"})"));
  const policy::Request request = pod.requests().at(1);
  const policy::Decision decision = agent.decide(request);
  const policy::Cause cause =
      policy::AgentExplainer().explain(agent, request, decision).causes.at(0);
  EXPECT_CONTAINS(cause.field, policy::kPodNamespace);
  EXPECT_EQ(cause.wanted_from, "data.pstate.namespace");
}

TEST(Explainer, ShowsTheDifferenceInALongValueAndNoRawControls) {
  const std::string start(1000, 'a');
  const std::string text =
      text_of_lines(explain_alone("R if input.m[_] == \"" + start + "\"",
                                  R"({"m": {"\u001b[2J": ")" + start + R"(\u202e\u001b"}})"));
  EXPECT_CONTAINS(text, R"(aaa\u{202e}\u{1b}")");
  EXPECT_LT(text.size(), 1000U);
  EXPECT_EQ(text.find('\x1B'), text.npos);
}

TEST(Explainer, AnErrorIsItsOwnCause) {
  EXPECT_CONTAINS(explain_alone("R := 1 + input", "{}").causes.at(0).problem, "policy line 2");
}

}  // namespace
}  // namespace verbatim::testing
