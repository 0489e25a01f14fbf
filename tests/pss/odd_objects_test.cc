// `pss check` and `classify` on custom resources, patches, folders and objects that are broken.

#include "tests/support/expect.h"
#include "tests/support/process.h"

namespace verbatim::testing {
namespace {

const std::string kAgent =
    "---\nkind: Pod\nmetadata: {name: agent}\nspec: {hostPID: true, containers: [{name: c}]}\n";

std::string custom(const std::string& kind, const std::string& spec) {
  return "---\napiVersion: example.org/v1\nkind: " + kind + "\nmetadata: {name: x}\nspec: " + spec +
         "\n";
}

Outcome check(const std::string& manifest, const Words& more = {}) {
  return run_verbatim(Words{"pss", "check", "-"} + more, manifest);
}

TEST(PssOddObjects, WhatACustomResourceSetsIsJudged) {
  const std::pair<std::string, std::string_view> cases[] = {
      {"{hostNetwork: true}", "R/x: violates PodSecurity \"baseline:v1.37\"\n  host namespaces"},
      {"{containers: [{name: a, securityContext: {privileged: true}}]}",
       "container \"a\" must not"},
      {"{driver: {securityContext: {privileged: true}}}", "R/x:spec.driver: violates"},
      {"{containerSecurityContext: {capabilities: {add: [SYS_ADMIN]}}}", "\"SYS_ADMIN\""},
      {"{volumes: [{mountPath: /a}, {name: v, hostPath: {path: /}}]}", "hostPath volumes"},
      {"{ports: [{hostPort: 7777}], template: {spec: {containers: [{}]}}}", "uses hostPort 7777"},
      {"{extraVolumes: [{name: v, hostPath: {path: /}}]}", "R/x:spec.extraVolumes.0: violates"},
      {"{override: {spec: {containers: [], hostNetwork: true}}}", "hostNetwork=true"},
      {"{template: {spec: {containers: [], hostNetwork: true}}}", "hostNetwork=true"},
      {"{hostPID: true, hostNetwork: '', securityContext: {runAsUser: auto}}",
       "could not have, in \"securityContext.runAsUser\", \"hostNetwork\""},
      {"{template: {spec: {containers: [{ports: [{hostPort: 1}]}]}}}", "\"containers[0]\" uses"},
      {"{tasks: [{template: {spec: {containers: [{name: a}]}}}, "
       "{template: {spec: {hostIPC: true, containers: [{name: a}]}}}]}",
       "R/x:spec.tasks.1.template: violates"},
  };
  for (const auto& [spec, text] : cases) {
    const Outcome outcome = check(custom("R", spec), {"--level", "baseline"});
    EXPECT_EQ(outcome.exit_code, 1) << spec << outcome.err;
    EXPECT_CONTAINS(outcome.out, text);
  }
}

TEST(PssOddObjects, WhatItLeavesOutIsNeitherAViolationNorAPass) {
  const std::string resource = custom("Job", "{securityContext: {runAsUser: 1000}}");
  const Outcome outcome = check(resource);
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_CONTAINS(outcome.out, "Job/x: may meet");
  EXPECT_CONTAINS(outcome.out, "Not checked: what its operator adds");
  EXPECT_CONTAINS(check(resource, {"--json"}).out, "\"allowed\":null");
  EXPECT_EQ(check(resource + kAgent).exit_code, 1);
  EXPECT_CONTAINS(check(custom("R", "{securityContext: {runAsUser: 0}}")).out, "runAsUser=0");

  const Outcome classified = run_verbatim({"pss", "classify", "-"}, resource);
  EXPECT_EQ(classified.exit_code, 3);
  EXPECT_CONTAINS(classified.out, "Job/x: unknown: not checked");
  EXPECT_CONTAINS(run_verbatim({"pss", "classify", "-"}, custom("R", "{hostPID: true}")).out,
                  "R/x: needs_privilege");
}

TEST(PssOddObjects, ResourcesThatShowNoPodAreNamed) {
  const std::string rule =
      "---\napiVersion: kyverno.io/v1\nkind: Policy\nspec: {pattern: {spec: {containers: [{}]}}}\n";
  const Outcome outcome = check(custom("Monitor", "{}") + custom("Monitor", "{}") + rule +
                                    "---\nkind: Pod\nspec: {containers: [{name: c}]}\n",
                                {"--level", "baseline"});
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_CONTAINS(outcome.err, "not checked: 2 Monitor, 1 Policy\n");
}

TEST(PssOddObjects, ABrokenOneIsReportedAndTheRestIsJudged) {
  const std::pair<std::string, std::string_view> cases[] = {
      {"kind: Pod\nspec: {containers: [{image: i}]}\n", "this container has no name"},
      {"apiVersion: batch/v1\nkind: Job\nspec: {}\n", "line 1: this Job has no pod template"},
      {"kind: List\nitems: [text]\n", "line 2: expected a Kubernetes object"},
      {"kind: pod\nspec: {containers: [{name: c}]}\n", "its kind is \"pod\" and not \"Pod\""},
      {"kind: Pod\nkind: Job\n", "appears twice"},
  };
  for (const auto& [broken, message] : cases) {
    for (const char* command : {"check", "classify"}) {
      const Outcome outcome = run_verbatim({"pss", command, "-"}, broken + kAgent);
      EXPECT_EQ(outcome.exit_code, 2);
      EXPECT_CONTAINS(outcome.err, message);
      EXPECT_CONTAINS(outcome.out, "hostPID=true");
    }
  }
}

TEST(PssOddObjects, AnEphemeralContainerIsJudgedOnWhatItCannotInherit) {
  const std::string good = R"({"name": "d", "securityContext": {"allowPrivilegeEscalation": false,)"
                           R"( "capabilities": {"drop": ["ALL"]}}})";
  for (const auto& [before, after] : std::vector<std::pair<std::string, std::string>>{
           {R"({"spec": {"ephemeralContainers": [)", "]}}"},
           {R"({"kind": "Pod", "spec": {"ephemeralContainers": [)", "]}}"},
           {R"([{"op": "add", "path": "/spec/ephemeralContainers/-", "value": )", "}]"}}) {
    const Outcome bad = check(std::string(before).append(R"({"name": "d"})").append(after));
    EXPECT_EQ(bad.exit_code, 1) << bad.err;
    EXPECT_CONTAINS(bad.out, "allowPrivilegeEscalation != false (container \"d\"");
    EXPECT_EQ(bad.out.find("runAsNonRoot"), bad.out.npos);
    EXPECT_EQ(check(std::string(before).append(good).append(after)).exit_code, 3);
  }
}

TEST(PssOddObjects, AFolderAndHelmsMessagesAreInput) {
  const TemporaryFolder folder;
  folder.write("rendered.yaml", "WARNING: a: b\nWARNING: c\n" + kAgent);
  folder.write("ci.yaml", "on: push\n");
  for (const char* command : {"check", "classify"}) {
    const Outcome outcome = run_verbatim({"pss", command, folder.path()});
    EXPECT_EQ(outcome.exit_code, 1) << outcome.err;
    EXPECT_CONTAINS(outcome.out, "hostPID=true");
    EXPECT_CONTAINS(outcome.err, "\"ci.yaml\"");
    EXPECT_CONTAINS(outcome.err, "Helm's messages before line 3");
  }
}

TEST(PssOddObjects, AFolderMayHoldAPatchOrAKustomization) {
  const TemporaryFolder folder;
  folder.write("patch.json", R"({"spec": {"ephemeralContainers": [{"name": "d"}]}})");
  folder.write("kustomization.yaml", "resources: []\n");
  const Outcome outcome = run_verbatim({"pss", "check", folder.path()});
  EXPECT_EQ(outcome.exit_code, 1) << outcome.err;
  EXPECT_CONTAINS(outcome.err, "the output of `kubectl kustomize`: \"kustomization.yaml\"");
}

TEST(PssOddObjects, AnEmptyInputAmongOthersIsNamed) {
  const TemporaryFolder files;
  const TemporaryFolder empty;
  const Outcome outcome = check(kAgent, {files.write("failed.yaml", "---\n"), empty.path()});
  EXPECT_CONTAINS(outcome.err, "failed.yaml: there is no object in it");
  EXPECT_CONTAINS(outcome.err, empty.path() + ": this folder has no manifest");
}

TEST(PssOddObjects, AnExecProbeNeedsAPersonWhereverThePolicyComesFrom) {
  const std::string containers = "containers: [{name: c, image: i, readinessProbe: {exec: {}}}]";
  const auto classify = [](const std::string& manifest) {
    return run_verbatim({"pss", "classify", "-", "--run-as-user", "i=1000"}, manifest).out;
  };
  const std::string pod = "template: {spec: {" + containers + "}}";
  EXPECT_CONTAINS(classify(custom("R", "{" + pod + "}")), "R/x: manifest_fix");
  for (const std::string& manifest :
       {custom("R", "{podAnnotations: {io.katacontainers.config.agent.policy: eA==}, " + pod + "}"),
        "kind: Pod\nspec: {runtimeClassName: kata-remote, " + containers + "}\n"}) {
    EXPECT_CONTAINS(classify(manifest), "would deny the exec of its readinessProbe");
  }
}

}  // namespace
}  // namespace verbatim::testing
