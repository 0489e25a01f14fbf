#include "policy/audit/audit.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "policy/explain/explainer.h"
#include "policy/rego/fingerprint.h"
#include "tests/policy/audited.h"
#include "tests/policy/loose_cases.h"
#include "tests/support/expect.h"

namespace verbatim::testing {
namespace {

using policy::audit::Pin;
using policy::audit::Report;

Pin pin_of(const Report& report, std::string_view name) {
  for (const auto& variable : report.containers.at(1).variables) {
    if (variable.name == name) return variable.pin;
  }
  throw std::out_of_range("no such variable");
}

std::string hardened(const std::string& text) {
  return harden(rego::Outline(rego::Policy(text)), policy::Hardening::kExact).text;
}

TEST(Audit, KnowsEveryPublishedPolicyBeforeAndAfterHardening) {
  REQUIRE_SHARED_DATA();
  const auto sources = published_policies();
  EXPECT_EQ(sources.size(), 16U);
  for (const initdata::Source& source : sources) {
    SCOPED_TRACE(source.place);
    const Report before = audited(source.policy.value_or(""));
    const Report after = audited(hardened(source.policy.value_or("")));
    for (const char* id :
         {"rules_unknown", "container_unconfirmed", "exec_unconfirmed", "decoder_difference"}) {
      EXPECT_FALSE(has(before, id) || has(after, id)) << id;
    }
    for (const char* id : {"env_optional", "env_repeatable", "env_wildcard"}) {
      EXPECT_TRUE(has(before, id) && !has(after, id)) << id;
    }
    for (const char* id : {"exec_env_unchecked", "env_pattern_override", "env_address_loose",
                           "env_placeholder_literal", "env_pod_name_loose", "env_namespace_free"}) {
      EXPECT_FALSE(has(after, id)) << id;
    }
    EXPECT_EQ(has(before, "exec_command"), has(after, "exec_command"));
  }
}

TEST(Audit, HasAFindingForEachWayOfTheLooseCases) {
  REQUIRE_SHARED_DATA();
  // The ids that the audits of a group's allowed cases must give between them.
  std::map<std::string, std::set<std::string_view>> wanted = {
      {"omit", {"env_optional"}},
      {"order", {"env_reorderable", "env_repeatable", "env_choice", "env_pattern_override"}},
      {"regex", {"env_addable"}},
      {"wildcard", {"env_wildcard", "env_fixed_text_unchecked"}},
      {"literal", {"env_placeholder_literal"}},
      {"name", {"env_pod_name_loose", "pod_name_loose"}},
      {"ns", {"env_namespace_free"}},
      {"is_ip", {"env_address_loose"}},
      {"exec", {"exec_pattern", "pattern_unanchored"}},
      {"anchor", {"pattern_unanchored"}},
      {"other",
       {"image_unchecked", "argument_wildcard", "mounts_optional", "container_repeatable"}}};
  std::set<std::pair<std::string, rego::Value>> seen;
  for (const LooseCase& loose : loose_cases()) {
    if (!loose.is_allowed || loose.group == "control") continue;
    if (!seen.emplace(loose.group, loose.policy_patch).second) continue;
    const Report report = audited(patched_probe(loose.policy_patch));
    EXPECT_FALSE(has(report, "container_unconfirmed")) << loose.name;
    std::erase_if(wanted.at(loose.group), [&](std::string_view id) { return has(report, id); });
  }
  for (const auto& [group, missing] : wanted)
    EXPECT_EQ(missing, std::set<std::string_view>()) << group;

  const Report plain = audited(probe_policy());
  for (const char* id : {"env_choice", "env_pattern_override", "pattern_unanchored", "exec_pattern",
                         "argument_wildcard", "arguments_swappable", "env_dangerous_name",
                         "pod_name_loose", "stream_write", "exec_env_unchecked"}) {
    EXPECT_FALSE(has(plain, id)) << id;
  }
}

TEST(Audit, SaysHowFarEachVariableIsPinned) {
  REQUIRE_SHARED_DATA();
  const std::string text = probe_listing({"MODE=debug", "MODE=prod", "DB_SERVICE_HOST=10.0.0.5",
                                          "TERM=xterm", "IP=$(pod-ip)", "URL=https://$(node-name)/",
                                          "NS=$(sandbox-namespace)", " =x"});
  const Report before = audited(text);
  const Report after = audited(hardened(text));
  const std::tuple<const char*, Pin, Pin> pins[] = {
      {"T_INNER", Pin::kExact, Pin::kExact}, {"TERM", Pin::kExact, Pin::kExact},
      {"MODE", Pin::kOneOf, Pin::kExact},    {"DB_SERVICE_HOST", Pin::kShape, Pin::kExact},
      {"IP", Pin::kShape, Pin::kShape},      {"URL", Pin::kAny, Pin::kShape},
      {"NS", Pin::kAny, Pin::kShape},        {"HOSTNAME", Pin::kAny, Pin::kShape}};
  for (const auto& [name, stock, strict] : pins) {
    EXPECT_EQ(pin_of(before, name), stock) << name;
    EXPECT_EQ(pin_of(after, name), strict) << name;
  }
  EXPECT_TRUE(has(after, "env_blank_name") && has(after, "env_edge_whitespace"));
}

Report with_pattern(const std::string& pattern) {
  return audited(patched_probe(rego::parse_json(
      R"([{"op": "add", "path": "/common/svc_name", "value": "="}, {"op": "add", "value": )" +
      Json(pattern).dump() +
      R"(, "path": "/request_defaults/CreateContainerRequest/allow_env_regex/-"}])")));
}

TEST(Audit, FindsPatternsThatLetTheHostLoadCode) {
  REQUIRE_SHARED_DATA();
  for (const char* pattern : {R"(^[A-Z_]+=\S*$)", "^LD_PRELOAD=[a-z/.]+$", "^NODE_OPTIONS=.*$"}) {
    EXPECT_TRUE(has(with_pattern(pattern), "env_dangerous_name")) << pattern;
  }
  EXPECT_TRUE(has(with_pattern("(?m)^X=1$"), "pattern_unanchored"));
  for (const char* pattern : {"^X=.*$", R"(^X=\p{Greek}+$)"}) {
    const Report report = with_pattern(pattern);
    EXPECT_FALSE(has(report, "env_dangerous_name") || has(report, "pattern_unanchored")) << pattern;
  }
}

TEST(Audit, FindsWhatMicrosoftsWrappedRequestsLeaveOpen) {
  REQUIRE_SHARED_DATA();
  const std::string text =
      initdata::read_source(read_shared("manifests/ms-2025-08-pod-three-containers.yaml"), "")
          .policy.value_or("");
  const size_t data = text.find("policy_data := ");
  const std::string strict = hardened(
      text.substr(0, data) + replaced(text.substr(data), "$(host-name)", "$(sandbox-name)"));
  const Report report = audited(strict);
  ASSERT_TRUE(report.rules && report.rules->name);
  EXPECT_TRUE(has(audited(text), "arguments_swappable"));

  const auto finding = std::ranges::find(report.findings, 1U, &policy::audit::Finding::container);
  policy::Request request = finding->example.at(0);
  const auto explained = [&](const std::string& name) {
    std::vector<std::string> entries =
        policy::texts_of(request.body["base"]["OCI"]["Process"]["Env"]);
    *std::ranges::find(entries, name, policy::variable_name) = name + "=other";
    rego::Value body =
        policy::with(request.body, {"base", "OCI", "Process", "Env"}, policy::list_of(entries));
    body = policy::with(body, {"env_map", name}, rego::Value::string("other"));
    return policy::Explainer(rego::Policy(strict))
        .judge_alone({{request.kind, body}})
        .explanation.causes;
  };
  for (const char* name : {"HOSTNAME", "PATH"}) {
    const std::vector<policy::Cause> causes = explained(name);
    ASSERT_EQ(causes.size(), 1U) << name;
    EXPECT_EQ(causes[0].name, name);
  }
}

TEST(Audit, NeverCallsExactWhatAHostCanChange) {
  REQUIRE_SHARED_DATA();
  // The last is misread if a placeholder is expanded that these rules leave alone.
  for (const char* pattern : {"FOO=.*", "^PATH =x$", "^(?i)path=x$", "^PATH[^$(svc_name)]x$"}) {
    const Report report = with_pattern(pattern);
    EXPECT_EQ(pin_of(report, "PATH"), Pin::kShape) << pattern;
    EXPECT_TRUE(has(report, "env_pattern_override")) << pattern;
  }
  const rego::Value twins =
      rego::parse_json(R"([{"op": "copy", "from": "/containers/1", "path": "/containers/-"},
      {"op": "replace", "path": "/containers/2/OCI/Process/Env/0", "value": "PATH=/x"}])");
  for (const std::string& text : {probe_listing({"$(sandbox-namespace)"}),
                                  probe_listing({"PATH =/x"}), patched_probe(twins)}) {
    EXPECT_EQ(pin_of(audited(text), "PATH"), Pin::kUnknown);
  }
}

TEST(Audit, RecognisesRulesWhateverTheirLayoutButNoOthers) {
  REQUIRE_SHARED_DATA();
  for (const std::string& text : {probe_policy(), hardened(probe_policy())}) {
    const auto is_known = [&](std::string_view from, std::string_view to) {
      const std::string changed = replaced(text, from, to);
      EXPECT_NE(changed, text) << from;
      return policy::recognise(rego::Outline(rego::Policy(changed))).name.has_value();
    };
    EXPECT_TRUE(is_known(" if {\n", "   if { # Comment\n\n\t"));
    EXPECT_FALSE(is_known("p_var == i_var", "p_var != i_var"));
    EXPECT_FALSE(is_known("SetPolicyRequest := false", "SetPolicyRequest := true"));
    EXPECT_FALSE(is_known("policy_data := {", "ExecProcessRequest := true\npolicy_data := {"));
    EXPECT_FALSE(is_known("policy_data := {", "verbatim_fits(a, b) if true\npolicy_data := {"));
    EXPECT_FALSE(is_known("policy_data := {", "policy_data := {\"a\": input,"));
  }
  const std::string strict = hardened(probe_policy());
  for (const auto& [from, to] : {std::pair("verbatim_environment(p_process, i_process)\n", ""),
                                 std::pair("^[A-Za-z0-9._-]+$", ".*")}) {
    const Report report = audited(replaced(strict, from, to));
    EXPECT_TRUE(has(report, "rules_unknown")) << from;
    EXPECT_EQ(pin_of(report, "PATH"), Pin::kUnknown);
  }
}

TEST(Fingerprint, FollowsALineBreakOnlyWhereItChangesTheMeaning) {
  const auto of = [](const std::string& body) {
    return rego::fingerprint(rego::Outline(rego::Policy("package p\nr if {" + body + "}")).module(),
                             nullptr);
  };
  EXPECT_EQ(of("input.a; input.b"), of("\n input.a # Comment\n input.b\n"));
  EXPECT_NE(of("input.a[0]"), of("input.a\n[0]"));
  EXPECT_NE(of("input.a == \"b c\""), of("input.a == \"b  c\""));
}

TEST(Audit, FindsPoliciesThatAreNotEnforcedOrReadTwoWays) {
  const std::string head = "package agent_policy\n";
  const std::pair<std::string, const char*> cases[] = {
      {"default AllowRequestsFailingPolicy := true", "policy_not_enforced"},
      {"default SetPolicyRequest := true", "policy_replaceable"},
      {"WriteStreamRequest := true", "stream_write"},
      {R"(policy_data := {"a": 1, "a": 2})", "decoder_difference"},
      {"# policy_data := {}\npolicy_data := {\"a\": 1}", "decoder_difference"},
      {"# \xE2\x80\xAE\nr := 1", "decoder_difference"}};
  for (const auto& [rules, id] : cases) {
    const Report report = audited(head + rules);
    EXPECT_TRUE(has(report, id) && has(report, "rules_unknown")) << rules;
    EXPECT_EQ(report.findings.size(), has(report, "pod_cannot_start") ? 3U : 2U) << rules;
  }
  EXPECT_TRUE(has(policy::audit::audit(std::nullopt, {}), "policy_absent"));
}

TEST(Audit, ReportsAListedCommandThatItCannotRun) {
  REQUIRE_SHARED_DATA();
  const Report report =
      audited(replaced(probe_policy(), "p_command == input.process.Args", "false"));
  EXPECT_TRUE(has(report, "exec_unconfirmed") && !has(report, "exec_command"));
}

TEST(Audit, DataOfAnyShapeIsAFindingAndNoFault) {
  REQUIRE_SHARED_DATA();
  const std::string rules = probe_rules();
  EXPECT_TRUE(has(audited(rules + "{}"), "policy_undecided"));
  for (const char* container :
       {"1", "{}", R"({"OCI": {"Process": {"Env": [1, "A"], "Args": [2]}}})",
        R"({"OCI": [], "storages": [1, {"driver": "overlayfs"}], "devices": "x"})"}) {
    EXPECT_TRUE(
        has(audited(rules + R"({"containers": [)" + container + "]}"), "container_unconfirmed"));
  }
}

}  // namespace
}  // namespace verbatim::testing
