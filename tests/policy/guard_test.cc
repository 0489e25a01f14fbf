#include "policy/guard/guard.h"

#include <algorithm>

#include "base/text.h"
#include "operations/harden.h"
#include "policy/audit/audit.h"
#include "policy/explain/explainer.h"
#include "policy/rego/value_json.h"
#include "policy/values.h"
#include "tests/policy/pods.h"
#include "tests/support/expect.h"
#include "tests/support/oracle.h"
#include "tests/support/stack_pods.h"

namespace verbatim::testing {
namespace {

using policy::Request;
using rego::Value;
using Requests = std::vector<Request>;

const operations::HardenOptions kStrict = {.is_strict = true};
const operations::HardenOptions kByTag = {.is_strict = true, .allowed = "image-tag"};

std::string hardened(const std::string& file, const operations::HardenOptions& options) {
  const auto ignore = [](const initdata::Source&, const std::string&) {};
  return operations::harden_file(file, "in", options, ignore).after.at(0).policy.value_or("");
}

// The lines of those that are denied.
std::vector<size_t> denied(const std::string& text, const Requests& requests) {
  policy::Agent agent{rego::Policy(text)};
  std::vector<size_t> lines;
  for (const Request& request : requests) {
    if (request.kind != policy::kAllowFailures && !agent.decide(request).allowed)
      lines.push_back(request.line);
  }
  return lines;
}

// Those that genpolicy's policy allows, up to a create that it denies.
Requests honest_requests(const StackPod& pod) {
  policy::Agent agent{rego::Policy(pod.policy())};
  Requests honest;
  for (const Request& request : pod.requests()) {
    if (agent.decide(request).allowed) {
      honest.push_back(request);
    } else if (request.kind == policy::kCreateContainer) {
      break;
    }
  }
  return honest;
}

// The guard's objection to the last of `requests`. It must allow the others.
std::string objection(const std::string& text, const Requests& requests) {
  const rego::Policy rules(text);
  policy::Agent agent(rules);
  for (const Request& request : std::span(requests).first(requests.size() - 1)) {
    EXPECT_TRUE(agent.decide(request).allowed) << request.kind << ", line " << request.line;
  }
  const std::string said = policy::guard::objection_to(rules, requests.back(), agent.data());
  EXPECT_EQ(agent.decide(requests.back()).allowed, said.empty()) << said;
  return said.substr(0, said.find(':'));
}

// Up to the `count`th request of `kind`.
Requests up_to(const StackPod& pod, std::string_view kind, size_t count) {
  Requests requests;
  for (const Request& request : pod.requests()) {
    requests.push_back(request);
    if (request.kind == kind && --count == 0) break;
  }
  return requests;
}

Requests with_last(Requests requests, std::string_view from, std::string_view to) {
  const std::string json = rego::to_json(requests.back().body);
  EXPECT_CONTAINS(json, from);
  requests.back().body = rego::parse_json(replaced(json, from, to));
  return requests;
}

std::set<std::string> findings_of(const std::string& text, policy::audit::Severity severity) {
  std::set<std::string> ids;
  for (const auto& finding : policy::audit::audit(text, {}).findings) {
    if (finding.kind->severity == severity) ids.emplace(finding.kind->id);
  }
  return ids;
}

std::string refusal(const std::string& file, const operations::HardenOptions& options) {
  try {
    hardened(file, options);
  } catch (const Error& error) {
    return error.reason() + ": " + error.what();
  }
  return "";
}

TEST(Guard, AllowsWhatTheRealStackSent) {
  REQUIRE_SHARED_DATA();
  size_t count = 0;
  for (const StackPod& pod : stack_pods()) {
    const Requests honest = honest_requests(pod);
    EXPECT_EQ(denied(hardened(pod.manifest(), kByTag), honest), std::vector<size_t>()) << pod.name;
    count += honest.size();
  }
  EXPECT_EQ(count, 1800U);
}

TEST(Guard, RegorusAllowsItToo) {
  REQUIRE_SHARED_DATA();
  SKIP_UNLESS(has_oracle(kAgentOracle), "cargo, for scripts/build-oracles");
  Oracle regorus(kAgentOracle);
  for (const StackPod& pod : stack_pods()) {
    ASSERT_EQ(regorus.ask({"load", hardened(pod.manifest(), kByTag), "v1"}).parts, Words());
    for (const Request& request : honest_requests(pod)) {
      ASSERT_EQ(regorus.ask({"decide", request.kind, rego::to_json(request.body)}).parts.at(0),
                "allowed")
          << pod.name << ", line " << request.line;
    }
  }
}

TEST(Guard, AllowsTheRecordedPodsWithWhatTheirOldPoliciesNeed) {
  REQUIRE_SHARED_DATA();
  const std::map<std::string, std::string> needs = {{"k8s-policy-job", "groups,shared-rootfs"},
                                                    {"k8s-policy-pod", "groups,shared-rootfs"},
                                                    {"pod-cm1", "groups"},
                                                    {"pod-exec", "groups"},
                                                    {"pod-lifecycle", "groups"},
                                                    {"pod-same-containers", "groups"}};
  const bool has_regorus = has_oracle(kAgentOracle);
  Oracle regorus(kAgentOracle);
  for (const HonestPod& pod : honest_pods()) {
    if (pod.name == "probe") continue;  // It was not recorded.
    operations::HardenOptions options = kStrict;
    if (needs.contains(pod.name)) {
      EXPECT_NE(denied(hardened(pod.policy, options), pod.requests()), std::vector<size_t>());
      options.allowed = needs.at(pod.name);
    }
    const std::string text = hardened(pod.policy, options);
    EXPECT_EQ(denied(text, pod.requests()), std::vector<size_t>()) << pod.name;
    // The released crate refuses the long lines of this one's policy_data.
    if (!has_regorus || pod.name == "pod-many-layers") continue;
    ASSERT_EQ(regorus.ask({"load", text, name_of(rego::Policy(text).dialect())}).parts, Words());
    for (const Request& request : pod.requests()) {
      if (request.kind == policy::kAllowFailures) continue;
      ASSERT_EQ(regorus.ask({"decide", request.kind, rego::to_json(request.body)}).parts.at(0),
                "allowed")
          << pod.name << ", line " << request.line;
    }
  }
}

TEST(Guard, LeavesNoHighFindingWhereImagesHaveDigests) {
  REQUIRE_SHARED_DATA();
  using enum policy::audit::Severity;
  for (const StackPod& pod : stack_pods()) {
    if (pod.name == "cronjob" || pod.name == "deployment" || pod.name == "plain-tag") {
      EXPECT_CONTAINS(refusal(pod.manifest(), kStrict), "verbatim pin-images");
      const std::string opened = hardened(pod.manifest(), kByTag);
      EXPECT_EQ(findings_of(opened, kHigh), std::set<std::string>{"image_unchecked"});
      EXPECT_TRUE(findings_of(opened, kMedium).contains("guard_opened"));
    } else {
      std::set<std::string> asked_for;
      if (pod.name.starts_with("privileged")) asked_for = {"container_privileged"};
      EXPECT_EQ(findings_of(hardened(pod.manifest(), kStrict), kHigh), asked_for) << pod.name;
    }
  }
}

TEST(Guard, IsRecognisedOverAnyRulesAndOnlyUnchanged) {
  REQUIRE_SHARED_DATA();
  using policy::audit::Severity::kHigh;
  const std::string text = hardened(with_rules_that_allow_all({"plain"}), kStrict);
  EXPECT_EQ(findings_of(text, kHigh), std::set<std::string>());
  EXPECT_EQ(policy::audit::audit(text, {}).containers.at(1).variables.at(0).pin,
            policy::audit::Pin::kExact);
  EXPECT_EQ(hardened(text, kStrict), text);
  EXPECT_EQ(hardened(text, {}), text);
  const std::string data = "\npolicy_data := ";
  for (const auto& [from, to] : std::initializer_list<std::pair<std::string, std::string>>{
           {data, "\nExecProcessRequest := true if { input.exec_id == \"x\" }" + data},
           {data, "\nstrict_passes(fault) if { true }" + data},
           {data, "\ncount(x) := 0" + data},
           {data, "\nSetGuestDateTimeRequest := true" + data},
           {"\"any_groups\": false", "\"any_groups\": true"},
           {"    strict_fits(strict_listed.pull, pull.source)\n", ""}}) {
    ASSERT_TRUE(contains(text, from));
    EXPECT_TRUE(findings_of(replaced(text, from, to), kHigh).contains("rules_unknown")) << to;
  }
}

TEST(Guard, OwesNothingToWordsThatTheOtherRulesDefine) {
  REQUIRE_SHARED_DATA();
  const StackPod pod = {"plain"};
  const std::string text = guarded(replaced(
      with_rules_that_allow_all(pod), "\npolicy_data := ",
      "\nstrict_passes(fault) := true\ncount(x) := 0\nstrict_state := {}\npolicy_data := "));
  const Requests create = up_to(pod, policy::kCreateContainer, 2);
  EXPECT_EQ(objection(text, create), "");
  EXPECT_EQ(objection(text, with_last(create, "demo/app", "demo/other")), "image");
  for (const char* kind : {"SetPolicyRequest", "ReadStreamRequest", "WriteStreamRequest"}) {
    EXPECT_FALSE(policy::Agent(rego::Policy(text)).decide({kind, Value::object({})}).allowed);
  }
}

TEST(Guard, KeepsTheLifeCycle) {
  REQUIRE_SHARED_DATA();
  const StackPod pod = {"init-containers"};
  const std::string text = hardened(pod.manifest(), kByTag);
  const auto with_new_id = [](const Request& create) {
    const std::string id(policy::text_of(create.body["container_id"]));
    return Request{create.kind, rego::parse_json(replaced(rego::to_json(create.body), id,
                                                          std::string(64, 'e')))};
  };
  Requests early = up_to(pod, "StartContainerRequest", 1);
  early.push_back(up_to(pod, policy::kCreateContainer, 3).back());
  EXPECT_EQ(objection(text, early), "order");
  Requests twice = up_to(pod, "StartContainerRequest", 2);
  twice.push_back(with_new_id(up_to(pod, policy::kCreateContainer, 2).back()));
  EXPECT_EQ(objection(text, twice), "order");
  Requests same_id = up_to(pod, policy::kCreateContainer, 2);
  same_id.push_back(same_id.back());
  EXPECT_EQ(objection(text, same_id), "id");
}

TEST(Guard, CopiesOnlyPlainFilesIntoVolumes) {
  REQUIRE_SHARED_DATA();
  const StackPod pod = {"plain"};
  const std::string text = guarded(with_rules_that_allow_all(pod));
  Requests requests = up_to(pod, "CopyFileRequest", 1);
  const Value honest = requests.back().body;
  const std::string path(policy::text_of(honest["path"]));
  const auto copying = [&](const std::string& to, size_t mode, const char* type,
                           const char* target) {
    Value body = policy::with(honest, {"path"}, Value::string(to));
    body = policy::with(policy::with(body, {"file_mode"}, Value::count(mode)), {"file_type"},
                        Value::string(type));
    requests.back().body = policy::with(body, {"symlink_target"},
                                        target == nullptr ? Value::null() : Value::string(target));
    return objection(text, requests);
  };
  EXPECT_EQ(copying(path, 0100644, "Regular", nullptr), "");
  EXPECT_EQ(copying(path + "/key", 0120777, "Symlink", "..data/key"), "");
  EXPECT_EQ(copying(path, 0104755, "Regular", nullptr), "copy");
  EXPECT_EQ(copying(path, 0120777, "Symlink", "other"), "copy");
  for (const char* target : {"/etc", "../x", "a/../../x", ".."}) {
    EXPECT_EQ(copying(path + "/key", 0120777, "Symlink", target), "copy") << target;
  }
  for (const std::string& other :
       {path + "/../x", path + "x", "/etc" + path, std::string("/usr/bin/kata-agent")}) {
    EXPECT_EQ(copying(other, 0100644, "Regular", nullptr), "copy") << other;
  }
}

TEST(Guard, LetsTheHostSealNoValueAndAnnotateNothingElse) {
  REQUIRE_SHARED_DATA();
  const StackPod pod = {"plain"};
  const std::string text =
      guarded(replaced(with_rules_that_allow_all(pod), R"("runtime_anno_patterns": {)",
                       R"("runtime_anno_patterns": {"^cdi\\.k8s\\.io/|": "",)"));
  const Requests create = up_to(pod, policy::kCreateContainer, 2);
  EXPECT_EQ(objection(text, with_last(create, "HOSTNAME=", "HOSTNAME=other.")), "");
  EXPECT_EQ(objection(text, with_last(create, "HOSTNAME=", "HOSTNAME=sealed.")), "variable");
  EXPECT_EQ(objection(text, with_last(create, R"("Annotations":{)", R"("Annotations":{"x":"y",)")),
            "annotation");
}

TEST(Guard, LetsTheOtherRulesChangeOnlyTheirOwnState) {
  REQUIRE_SHARED_DATA();
  const StackPod pod = {"plain"};
  for (const std::string path : {"/sandbox_name", "/pstate/x", "/strict", "/agent_policy", ""}) {
    const std::string text = guarded(replaced(
        with_rules_that_allow_all(pod), "CreateSandboxRequest := true",
        R"(CreateSandboxRequest := {"allowed": true, "ops": [{"op": "add", "value": {}, "path": ")" +
            path + "\"}]}"));
    EXPECT_EQ(denied(text, up_to(pod, "CreateSandboxRequest", 1)).empty(),
              path == "/sandbox_name" || path == "/pstate/x")
        << path;
  }
}

TEST(Guard, LeavesAReferenceThatTheKubeletCannotFillAsText) {
  REQUIRE_SHARED_DATA();
  const StackPod pod = {"plain"};
  const std::string text =
      guarded(replaced(with_rules_that_allow_all(pod), R"("3600")", R"x("$(HOSTNAME)")x"));
  const Requests create = up_to(pod, policy::kCreateContainer, 2);
  EXPECT_EQ(objection(text, with_last(create, R"("3600")", R"x("$(HOSTNAME)")x")), "");
  EXPECT_EQ(objection(text, with_last(create, R"("3600")", R"("plain")")), "arguments");
}

TEST(Guard, TakesTheWinningValueFromTheFilesSources) {
  REQUIRE_SHARED_DATA();
  // genpolicy lists the image's "info" and then "debug", and leaves out a later source's "info".
  const StackPod pod = {"env-overrides-image"};
  const std::string manifest = pod.manifest();
  const std::string file =
      "kind: ConfigMap\nmetadata: {name: base}\ndata: {LOG_LEVEL: debug}\n---\n"
      "kind: Secret\nmetadata: {name: prod}\ndata: {LOG_LEVEL: aW5mbw==}\n---\n" +
      manifest.substr(0, manifest.find("      env:")) +
      "      envFrom: [configMapRef: {name: base}, secretRef: {name: prod}]\n";
  const policy::audit::Report report = policy::audit::audit(hardened(file, kStrict), {});
  const auto& variables = report.containers.at(1).variables;
  EXPECT_EQ(std::ranges::find(variables, "LOG_LEVEL", &policy::audit::Variable::name)->values,
            Words{"info"});
}

TEST(Guard, RefusesWhatItCannotCover) {
  REQUIRE_SHARED_DATA();
  const std::string text = StackPod{"plain"}.policy();
  EXPECT_CONTAINS(
      refusal(replaced(text, R"("sandbox_pidns": false)", R"("new": 1, "sandbox_pidns": false)"),
              kStrict),
      "guard_unsupported: in: the guard cannot cover policy_data.containers[0].new");
  EXPECT_CONTAINS(refusal(text, {.is_strict = true, .allowed = "log"}), "it takes image-tag, logs");
  EXPECT_CONTAINS(refusal(text, {.allowed = "logs"}), "--allow needs --strict");
}

TEST(Guard, IsExplainedFromTheLogAndFromTheAgentsError) {
  REQUIRE_SHARED_DATA();
  const StackPod pod = {"plain"};
  const rego::Policy rules(hardened(pod.manifest(), kByTag));
  policy::Agent agent(rules);
  const Requests requests =
      with_last(up_to(pod, policy::kCreateContainer, 2), "demo/app", "demo/other");
  policy::Decision decision;
  for (const Request& request : requests) decision = agent.decide(request);
  const policy::Explainer explainer(rules);
  EXPECT_EQ(explainer.explain(requests.back(), decision, agent.data()).causes.at(0).field,
            "storages");
  const policy::Denials said = policy::read_denials(
      R"("CreateContainerRequest is blocked by policy: agent_policy:1900: verbatim guard: image: the root would not be the listed image")",
      {});
  EXPECT_CONTAINS(explainer.judge_alone(said.items.at(0)).explanation.causes.at(0).change,
                  "have the guest pull");
}

TEST(Harden, CorrectsOnlyThePodsThatVersionOneDenied) {
  REQUIRE_SHARED_DATA();
  Words corrected;
  for (const StackPod& pod : stack_pods()) {
    const Requests honest = honest_requests(pod);
    const std::string first = hardened(pod.manifest(), {.version = "1"});
    const std::string text = hardened(pod.manifest(), {});
    EXPECT_EQ(denied(text, honest), std::vector<size_t>()) << pod.name;
    if (pod.name == "oci-version") continue;  // genpolicy's own rules deny it.
    EXPECT_EQ(text == first, denied(first, honest).empty()) << pod.name;
    if (text == first) continue;
    corrected.push_back(pod.name);
    EXPECT_EQ(policy::recognise(rego::Outline(rego::Policy(text))).hardening,
              policy::Hardening::kExact);
    EXPECT_EQ(hardened(text, {}), text);
    EXPECT_EQ(hardened(text, {.version = "1"}), first);
  }
  EXPECT_EQ(corrected, (Words{"env-and-env-from", "env-composed-service", "env-optional-absent",
                              "env-overrides-image", "env-repeats-image", "service-alias",
                              "service-replaces-image"}));
}

TEST(Harden, PinsTheValueThatTheProcessEndsUpWith) {
  REQUIRE_SHARED_DATA();
  const StackPod pod = {"env-overrides-image"};
  const Requests create = up_to(pod, policy::kCreateContainer, 2);
  Words entries = policy::process_of(create.back()).environment;
  const auto allows = [&](const std::string& text, const Words& environment) {
    Requests requests = create;
    requests.back().body =
        policy::with(create.back().body, {"OCI", "Process", "Env"}, policy::list_of(environment));
    return denied(text, requests).empty();
  };
  for (const std::string& text : {hardened(pod.manifest(), {}), hardened(pod.manifest(), kByTag)}) {
    EXPECT_TRUE(allows(text, entries));
    EXPECT_FALSE(allows(text, Words(entries.rbegin(), entries.rend())));
    EXPECT_FALSE(allows(text, entries + Words{"LOG_LEVEL=info"}));
  }
}

TEST(Harden, ChangesEachPodOfAFileAsItWouldAlone) {
  REQUIRE_SHARED_DATA();
  const auto ignore = [](const initdata::Source&, const std::string&) {};
  const auto harden = [&](const std::string& file) {
    return operations::harden_file(file, "in", kStrict, ignore).bytes;
  };
  const std::string first = StackPod{"plain"}.manifest();
  const std::string second = StackPod{"job"}.manifest();
  const std::string copy = "# " + initdata::read_source(second, "job").annotation_value + "\n";
  for (const std::string& between : {std::string("---\n"), "---\n" + copy}) {
    EXPECT_EQ(harden(std::string(first).append(between).append(second)),
              harden(first).append(between).append(harden(second)));
  }
}

}  // namespace
}  // namespace verbatim::testing
