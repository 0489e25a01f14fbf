#include <filesystem>
#include <map>

#include "base/file.h"
#include "base/text.h"
#include "pss/cluster/dry_run.h"
#include "pss/manifest_pods.h"
#include "tests/support/expect.h"
#include "tests/support/process.h"

namespace verbatim::testing {
namespace {

namespace fs = std::filesystem;
using pss::Field;
using pss::Level;
using pss::Standard;

Outcome check(std::string_view manifest, const Words& more = {}) {
  return run_verbatim(Words{"pss", "check", "-"} + more, manifest);
}

std::string pod_with(std::string_view spec) {
  return "kind: Pod\nmetadata: {name: p}\nspec:\n  containers: [{name: c}]\n" + std::string(spec);
}

// `file` is LEVEL/VERSION/{pass,fail}/NAME.yaml.
std::string refusal_of_fixture(const std::string& file) {
  const Words parts = pss::words_of(file, "/");
  const Standard standard{pss::level_named(parts[0]), *pss::version_named(parts[1])};
  const auto pods = pss::pods_in(read_shared("pod-security/" + file)).templates;
  const Words texts = pss::texts_of(pss::check(pods.at(0).pod, standard));
  if (texts.empty()) return "";
  return R"(pods "t" is forbidden: violates PodSecurity ")" + standard.name() +
         "\": " + pss::joined(texts);
}

TEST(PssCheck, EveryFixtureGetsItsVerdict) {
  REQUIRE_SHARED_DATA();
  const fs::path root = shared_path("pod-security");
  size_t count = 0;
  for (const auto& entry : fs::recursive_directory_iterator(root)) {
    if (entry.path().extension() != ".yaml") continue;
    const std::string file = entry.path().lexically_relative(root);
    EXPECT_EQ(refusal_of_fixture(file).empty(), file.find("/pass/") != file.npos) << file;
    ++count;
  }
  EXPECT_EQ(count, 643U);
}

TEST(PssCheck, ReasonsAreTheRecordedServers) {
  REQUIRE_SHARED_DATA();
  const Words lines = pss::words_of(read_shared("pod-security/apiserver-1.34.3.jsonl"), "\n");
  for (const std::string& line : lines) {
    const Json answer = Json::parse(line);
    EXPECT_EQ(refusal_of_fixture(answer.at("file").string()), answer.at("message").string());
  }
  EXPECT_EQ(lines.size(), 495U);
}

TEST(PssCheck, PrintsTheVerdictAsJson) {
  const Outcome outcome =
      check(pod_with("  hostPID: yes\n"), {"--level", "baseline", "--version", "v1.30", "--json"});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_CONTAINS(outcome.out, R"("file":"-","namespace":"","kind":"Pod","name":"p")");
  EXPECT_CONTAINS(outcome.out, R"j("allowed":false,"reasons":["host namespaces (hostPID=true)"])j");
  EXPECT_EQ(check(pod_with(""), {"--level", "baseline"}).exit_code, 0);
}

TEST(PssCheck, JudgesATemplateAsThePodThatItMakes) {
  const Outcome outcome = check(R"(
kind: CronJob
metadata: {name: "\e[2J"}
spec: {jobTemplate: {spec: {template: {spec: {
  hostNetwork: true, containers: [{name: c, ports: [{containerPort: 0120}]}]}}}}}
)");
  EXPECT_CONTAINS(outcome.out, "CronJob/\\u{1b}[2J: violates");
  EXPECT_CONTAINS(outcome.out, "hostPort (container \"c\" uses hostPort 80)");
}

TEST(PssCheck, WhatCannotBeReadIsNeverAllowed) {
  const std::pair<std::string, std::string_view> cases[] = {
      {"", "no Pod and no pod template"},
      {pod_with("  hostPID: \"true\"\n"), "spec.hostPID: expected true or false, found the string"},
      {pod_with("  hostPID: true\n  hostPID: false\n"), "line 6: \"hostPID\" appears twice"},
      {pod_with("  securityContext: {runAsUser: 0.0}\n"), "expected a whole number"},
      {pod_with("  volumes: [{name: v, emptyDir: {}, hostPath: {}}]\n"), "more than one type"},
      {pod_with("  initContainers: [{name: c}]\n"), "another container is named"},
      {"kind: Deployment\nspec: {}\n", "this Deployment has no pod template"},
      {"kind: Pod\n", "there is no container"},
  };
  for (const auto& [manifest, message] : cases) {
    const Outcome outcome = check(manifest, {"--level", "baseline"});
    EXPECT_EQ(outcome.exit_code, 2) << manifest;
    EXPECT_EQ(outcome.out, "");
    EXPECT_CONTAINS(outcome.err, message);
  }
  for (const char* version : {"1.31", "v1.31.0", "v1.031", "v1.-1", "v2.1", ""}) {
    EXPECT_EQ(check(pod_with(""), {"--version", version}).exit_code, 2) << version;
  }
  EXPECT_CONTAINS(check(pod_with(""), {"--version", "v1.99"}).err, "judged as v1.37");
}

// "STATUS: WHY" for each check.
std::map<std::string, std::string> guest_of(const std::string& manifest) {
  const Json verdict = Json::parse(check(manifest, {"--json", "--version", "v1.34"}).out);
  std::map<std::string, std::string> controls;
  for (const Field& control : Field(verdict)["guest"].items()) {
    controls[control["check"].text()] = control["status"].text() + ": " + control["why"].text();
  }
  return controls;
}

std::map<std::string, std::string> guest_under(const std::string& policy) {
  const std::string value = run_verbatim({"initdata", "pack", "-"}, policy).out;
  return guest_of(replaced(
      pod_with(""), "name: p",
      "annotations: {io.katacontainers.config.hypervisor.cc_init_data: \"" + value + "\"}"));
}

std::string confined(std::string policy) {
  const size_t data = policy.find("policy_data := {");
  std::string values = replaced(policy.substr(data), "\"UID\": 0", "\"UID\": 1000");
  values = replaced(values, "\"NoNewPrivileges\": false", "\"NoNewPrivileges\": true");
  return policy.erase(data) + replaced(values, "\"$(default_caps)\"", "");
}

std::string published_policy() {
  return run_verbatim({"initdata", "extract", "--key", "policy.rego",
                       shared_path("manifests/kata-2025-12-initdata-gpu-pod.yaml")})
      .out;
}

TEST(PssGuest, AControlIsEnforcedOnlyIfThePolicyPinsIt) {
  REQUIRE_SHARED_DATA();
  auto loose = guest_under(replaced(published_policy(), "\"UID\": 65535", "\"UID\": 0"));
  EXPECT_CONTAINS(loose["runAsNonRoot"], "not_enforced: the host can start container");
  EXPECT_CONTAINS(loose["allowPrivilegeEscalation"], "with NoNewPrivileges off");
  EXPECT_CONTAINS(loose["capabilities_restricted"], "with CAP_CHOWN");

  auto strict = guest_under(confined(published_policy()));
  for (const char* name : {"runAsNonRoot", "runAsUser", "allowPrivilegeEscalation", "privileged",
                           "capabilities_restricted", "procMount", "sysctls"}) {
    EXPECT_TRUE(strict[name].starts_with("enforced")) << name << ": " << strict[name];
  }
  for (const char* name : {"seccompProfile_restricted", "seLinuxOptions", "appArmorProfile",
                           "hostNamespaces", "hostPorts", "restrictedVolumes"}) {
    EXPECT_TRUE(strict[name].starts_with("not_enforced")) << name;
  }
}

TEST(PssGuest, OlderRulesNeverCompareTheUser) {
  REQUIRE_SHARED_DATA();
  auto controls = guest_under(confined(read_shared("recorded/k8s-policy-pod/policy.rego")));
  EXPECT_CONTAINS(controls["runAsNonRoot"], "with UID 0");
}

TEST(PssGuest, NothingIsEnforcedByRulesThatAreUnknownOrReplaceable) {
  REQUIRE_SHARED_DATA();
  const std::string policy = confined(published_policy());
  EXPECT_CONTAINS(guest_under(policy + "\nextra := 1\n")["runAsUser"], "unknown: the rules are");
  const std::string open =
      replaced(policy, "SetPolicyRequest := false", "SetPolicyRequest := true");
  EXPECT_TRUE(guest_under(open)["runAsUser"].starts_with("not_enforced"));
  const std::string broken = replaced(pod_with(""), "name: p",
                                      "annotations: {io.katacontainers.config.agent.policy: '!'}");
  EXPECT_TRUE(guest_of(broken)["runAsUser"].starts_with("unknown"));
  EXPECT_TRUE(guest_of(pod_with("")).empty());
}

TEST(PssDryRun, AgreesOnlyWithTheSameCountsAndReasons) {
  const std::string heading = R"(existing pods in namespace "n" violate the new PodSecurity ...)";
  const pss::PodCounts two = {{"privileged", 2}};
  const auto result = [](const Words& warnings, const pss::PodCounts& expected) {
    return pss::compare_dry_run(warnings, expected).result;
  };
  EXPECT_EQ(result({}, {}), "agrees");
  EXPECT_EQ(result({"webhook: unrelated"}, {}), "agrees");
  EXPECT_EQ(result({heading, "a (and 1 other pod): privileged"}, two), "agrees");
  EXPECT_EQ(result({heading, "a (and 2 other pods): privileged"}, two), "disagrees");
  EXPECT_EQ(result({heading, "a (and 1 other pod): hostPort"}, two), "disagrees");
  EXPECT_EQ(result({heading}, {}), "disagrees");
  EXPECT_EQ(result({}, two), "disagrees");
  EXPECT_EQ(result({"failed to list pods while checking new PodSecurity enforce level"}, {}),
            "failed");
}

TEST(PssDryRun, AsksAtAVersionThatTheServerEvaluates) {
  const auto asked = [](int version, const std::string& level, const std::string& pinned) {
    const pss::Labels labels = {{"pod-security.kubernetes.io/enforce", level},
                                {"pod-security.kubernetes.io/enforce-version", pinned}};
    const auto standard = pss::standard_to_ask({Level::kRestricted, version}, labels, 34);
    return standard ? standard->version : -1;
  };
  EXPECT_EQ(asked(34, "restricted", "v1.18"), 34);
  EXPECT_EQ(asked(34, "baseline", "v1.34"), 34);
  EXPECT_EQ(asked(34, "restricted", "v1.34"), 35);
  EXPECT_EQ(asked(32, "restricted", "v1.32"), 33);
  EXPECT_EQ(asked(33, "restricted", "v1.33"), 32);
  EXPECT_EQ(asked(31, "restricted", "v1.31"), -1);
}

}  // namespace
}  // namespace verbatim::testing
