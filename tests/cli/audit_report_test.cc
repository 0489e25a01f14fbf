// What `audit` prints, for people and for CI.

#include <algorithm>
#include <set>

#include "base/file.h"
#include "base/text.h"
#include "policy/audit/finding.h"
#include "tests/cli/json_lines.h"
#include "tests/support/npm.h"
#include "tests/support/saved.h"
#include "tests/support/split.h"

namespace verbatim::testing {
namespace {

constexpr std::string_view kOpenStreams = R"(package agent_policy

ReadStreamRequest := true
)";

std::string stack_pod(const std::string& name) {
  return shared_path("stack/" + name + "/pod.yaml");
}

Json report_on(const std::string& bytes, const Words& more = {}) {
  return json_lines(run_verbatim(Words{"audit", "-", "--json"} + more, bytes)).at(0);
}

// The findings of one id.
Json::Array findings_of(const Json& report, std::string_view id) {
  Json::Array found;
  std::ranges::copy_if(report.at("findings").array(), std::back_inserter(found),
                       [&](const Json& finding) { return finding.at("id").string() == id; });
  return found;
}

std::string strict(const std::string& name) {
  return run_verbatim({"harden", stack_pod(name), "-o", "-", "--strict"}).out;
}

TEST(AuditReport, TheManualHasEveryFindingWithItsSeverity) {
  const std::string page = read_file(source_path("docs/reference/findings.md"));
  const auto rows = split(page, "\n| ");
  for (const policy::audit::FindingKind& kind : policy::audit::finding_kinds()) {
    const auto row = std::ranges::find_if(rows, [&](std::string_view text) {
      return text.find('`' + std::string(kind.id) + '`') != text.npos;
    });
    ASSERT_NE(row, rows.end()) << kind.id;
    EXPECT_CONTAINS(row->substr(0, row->find('|')), name_of(kind.severity)) << kind.id;
  }
}

TEST(AuditReport, TwoContainersFitOneScreenWithTheVerdictFirst) {
  REQUIRE_SHARED_DATA();
  for (const std::string& pod :
       {read_file(stack_pod("two-containers")), strict("two-containers")}) {
    const Outcome outcome = run_verbatim({"audit", "-"}, pod);
    const auto lines = split(outcome.out, "\n");
    EXPECT_LE(std::ranges::count(outcome.out, '\n'), 40);
    EXPECT_CONTAINS(lines.at(1), "verdict: FAIL");
    EXPECT_CONTAINS(lines.at(2), " high, ");
    for (const char* part : {"  image ", "  command ", "  user ", "  capabilities ", "  mounts "}) {
      EXPECT_EQ(std::ranges::count_if(lines, [&](auto& line) { return line.starts_with(part); }), 2)
          << part;
    }
    EXPECT_CONTAINS(outcome.out, "remedy: ");
    EXPECT_FALSE(contains(outcome.out, "\"PATH\""));
    EXPECT_CONTAINS(run_verbatim({"audit", "-", "--verbose"}, pod).out, "\"PATH\"");
  }
}

TEST(AuditReport, SaysHowWellEachPartIsPinned) {
  REQUIRE_SHARED_DATA();
  const auto pin_of = [](const std::string& pod, const char* part) {
    return report_on(pod).at("containers").array().at(1).at("runs").at(part).at("pin").string();
  };
  const std::string stock = read_file(stack_pod("plain"));
  EXPECT_EQ(pin_of(stock, "image"), "any");
  EXPECT_EQ(pin_of(stock, "command"), "exact");
  EXPECT_EQ(pin_of(strict("plain"), "image"), "exact");
}

TEST(AuditReport, TellsAPrivilegedPodFromARestrictedOne) {
  REQUIRE_SHARED_DATA();
  const Json privileged = report_on(read_file(stack_pod("privileged")));
  const Json restricted = report_on(read_file(stack_pod("restricted")));
  for (const char* id : {"container_privileged", "runs_as_root"}) {
    EXPECT_EQ(findings_of(privileged, id).size(), 1U) << id;
    EXPECT_EQ(findings_of(restricted, id).size(), 0U) << id;
  }
}

// The real agent denied each of the first four, and none of the rest.
TEST(AuditReport, ForeseesWhereGenpolicyAndTheRuntimeDisagree) {
  REQUIRE_SHARED_DATA();
  const std::pair<const char*, const char*> pods[] = {{"working-dir", "workingDir"},
                                                      {"restricted", "no-new-privileges"},
                                                      {"env-composed-pod-name", "fills in"},
                                                      {"args-composed-two", "fills in"},
                                                      {"env-composed", ""},
                                                      {"env-field-ref", ""},
                                                      {"service-alias", ""},
                                                      {"probes-hooks", ""}};
  for (const auto& [name, words] : pods) {
    SCOPED_TRACE(name);
    const Json::Array found =
        findings_of(report_on(read_file(stack_pod(name))), "honest_request_denied");
    ASSERT_EQ(found.empty(), std::string_view(words).empty());
    for (const Json& finding : found) EXPECT_CONTAINS(finding.at("detail").string(), words);
  }
}

std::string edited_policy(std::string_view from, std::string_view to) {
  const std::string text =
      run_verbatim({"initdata", "extract", stack_pod("plain"), "--key", "policy.rego"}).out;
  const size_t data = text.rfind("\npolicy_data := ");
  EXPECT_NE(text.find(from, data), text.npos) << from;
  return text.substr(0, data) + replaced(text.substr(data), from, to);
}

TEST(AuditReport, WhatThePodHandsToTheHostIsStillAFindingUnderTheGuard) {
  REQUIRE_SHARED_DATA();
  const std::array<const char*, 3> cases[] = {
      {"APP_MODE=production", "LD_PRELOAD=$(todo-annotation)", "env_dangerous_name"},
      {"APP_MODE=production", "HTTPS_PROXY=$(todo-annotation)", "env_dangerous_name"},
      {R"("destination": "/etc/hostname")", R"("destination": "/usr/")", "program_from_host"},
      {R"("destination": "/etc/hostname")", R"("destination": "/lib/a.so")", "program_from_host"},
      {R"("sleep")", R"("/bin/sh", "/etc/hostname")", "program_from_host"}};
  for (const auto& [from, to, id] : cases) {
    SCOPED_TRACE(to);
    const std::string stock = edited_policy(from, to);
    const Outcome guarded = run_verbatim({"harden", "-", "-o", "-", "--strict"}, stock);
    EXPECT_FALSE(findings_of(report_on(stock), id).empty());
    EXPECT_FALSE(findings_of(report_on(guarded.out), id).empty());
  }
  const std::string reads_a_file = edited_policy(R"("sleep")", R"("cat", "/etc/hostname")");
  EXPECT_TRUE(findings_of(report_on(reads_a_file), "program_from_host").empty());
}

TEST(AuditReport, LoosePatternsInTheDataAreFindings) {
  REQUIRE_SHARED_DATA();
  const std::array<const char*, 3> cases[] = {
      {R"x("$(sfprefix)")x", R"("^/run/confidential-containers/")", "copy_file_anywhere"},
      {R"x("$(sfprefix)")x", R"("^/run/kata-containers/\\w+/rootfs/srv/")", "copy_file_anywhere"},
      {"$(sfprefix)resolv.conf$", "^.*$", "mount_unchecked"},
      {"$(sfprefix)resolv.conf$", "^/run/.+$", "mount_unchecked"}};
  for (const auto& [from, to, id] : cases) {
    EXPECT_FALSE(findings_of(report_on(edited_policy(from, to)), id).empty()) << to;
  }
}

TEST(AuditReport, AWaiverDoesNotPassOnToWorseOfItsKind) {
  const auto capable = [](const std::string& names) {
    return R"(package agent_policy
policy_data := {"containers": [{"OCI": {"Process": {"Capabilities": {"Bounding": [)" +
           names + "]}}}}]}";
  };
  const auto with_settings = [](const std::string& text) {
    return "version = '0.1.0'\nalgorithm = 'sha256'\n[data]\n'aa.toml' = '''\n" + text + "\n'''\n";
  };
  const std::string broker = "token_configs.kbs.url = ";
  const std::pair<std::string, std::string> cases[] = {
      {capable(R"("CAP_SYS_RAWIO")"), capable(R"("CAP_SYS_RAWIO", "CAP_DAC_READ_SEARCH")")},
      {with_settings("password = \"test\""), with_settings("password = \"real\"")},
      {with_settings(broker + "\"http://127.0.0.1\""),
       with_settings(broker + "\"http://a.example\"")}};
  for (const auto& [accepted, worse] : cases) {
    const TemporaryFolder folder;
    const std::string file = folder.path("baseline.json");
    run_verbatim({"audit", "-", "--write-baseline", file}, accepted);
    EXPECT_EQ(run_verbatim({"audit", "-", "--baseline", file}, accepted).exit_code, 0);
    EXPECT_EQ(run_verbatim({"audit", "-", "--baseline", file}, worse).exit_code, 1) << worse;
  }
}

TEST(AuditReport, ComposedVariablesAreNoAlarmAfterHardening) {
  REQUIRE_SHARED_DATA();
  const Json report = report_on(run_verbatim({"harden", stack_pod("env-composed"), "-o", "-"}).out);
  EXPECT_EQ(findings_of(report, "container_unconfirmed").size(), 0U);
  EXPECT_EQ(findings_of(report, "pod_cannot_start").size(), 0U);
}

TEST(AuditReport, AnExecFindingSaysWhatTheHostGains) {
  const std::string exec = "ExecProcessRequest if input.process.Args == [\"/ready\"]\n";
  const auto detail_under = [&](std::string_view rules) {
    return findings_of(report_on(std::string(rules) + exec), "exec_command")
        .at(0)
        .at("detail")
        .string();
  };
  EXPECT_CONTAINS(detail_under(kOpenStreams), "the host reads its output");
  EXPECT_CONTAINS(detail_under("package agent_policy\n"), "its exit code, but no output");
}

TEST(Baseline, WaivesTodaysFindingsAndNoNewOne) {
  const TemporaryFolder folder;
  const std::string path = folder.path("baseline.json");
  const auto audit = [&](const std::string& more, const Words& words) {
    return run_verbatim(Words{"audit", "-"} + words, std::string(kOpenStreams) + more);
  };
  EXPECT_EQ(audit("", {}).exit_code, 1);
  EXPECT_EQ(audit("", {"--write-baseline", path, "--reason", "logs are public"}).exit_code, 0);
  EXPECT_EQ(audit("# A comment moves nothing.\n", {"--baseline", path}).exit_code, 0);
  const Json report = report_on(std::string(kOpenStreams), {"--baseline", path});
  EXPECT_EQ(findings_of(report, "stream_read").at(0).at("waived").string(), "logs are public");

  // Other rules than those that were reviewed are a new finding too.
  const Outcome changed = audit("WriteStreamRequest := true\n", {"--baseline", path});
  EXPECT_EQ(changed.exit_code, 1);
  EXPECT_CONTAINS(changed.out, "high    stream_write");
  EXPECT_CONTAINS(changed.out, "high    rules_unknown");
  EXPECT_FALSE(contains(changed.out, "stream_read"));
  EXPECT_CONTAINS(changed.err, "this entry of the baseline waives nothing");

  audit("WriteStreamRequest := true\n", {"--write-baseline", path, "--reason", "a debug pod"});
  const std::string text = read_file(path);
  EXPECT_CONTAINS(
      text,
      R"("id":"stream_read","workload":"","container":"","variable":"","subject":"","reason":"logs are public")");
  EXPECT_CONTAINS(
      text,
      R"("id":"stream_write","workload":"","container":"","variable":"","subject":"","reason":"a debug pod")");
}

TEST(Baseline, OneByHandMayLeavePartsOutAndBeSavedAnyWay) {
  const TemporaryFolder folder;
  const std::string text = R"({"format": 1, "waived": [
      {"id": "rules_unknown", "reason": "reviewed"}, {"id": "pod_cannot_start", "reason": "a test"}]})";
  for (const std::string& saved :
       {text, "\xEF\xBB\xBF" + replaced(text, "\n", "\r\n"), utf16(text)}) {
    const Words words = {"audit", "-", "--baseline", folder.write("b", saved), "--fail-on"};
    EXPECT_EQ(run_verbatim(words + Words{"high"}, kOpenStreams).exit_code, 0);
    EXPECT_EQ(run_verbatim(words + Words{"medium"}, kOpenStreams).exit_code, 1);
  }
}

TEST(Baseline, ABadOneIsRefusedWithItsPlaceAndNotOverwritten) {
  const TemporaryFolder folder;
  const auto with = [](const std::string& entry) {
    return R"({"format": 1, "waived": [{"id": "stream_read", "reason": "x"}, )" + entry + "]}";
  };
  const std::pair<std::string, const char*> cases[] = {
      {with(R"({"id": "stream_raed", "reason": "x"})"), "waived[1]: no finding has the id"},
      {with(R"({"id": "env_choice", "contianer": "a", "reason": "x"})"),
       "\"contianer\" is none of"},
      {with(R"({"id": "env_choice", "reason": " "})"), "waived[1]: the reason is empty"},
      {with(R"({"id": "env_choice"})"), "waived[1]: reason"},
      {with(R"({"id": "stream_read", "reason": "y"})"), "an earlier entry"},
      {R"({"format": 2, "waived": []})", "only format 1"},
      {"{\"format\": 1,\n<<<<<<< HEAD", "line 2"}};
  for (const auto& [text, message] : cases) {
    for (const char* flag : {"--baseline", "--write-baseline"}) {
      const std::string path = folder.write("b", text);
      const Outcome outcome = run_verbatim({"audit", "-", flag, path}, kOpenStreams);
      EXPECT_EQ(outcome.exit_code, 2);
      EXPECT_CONTAINS(outcome.err, message);
      EXPECT_EQ(outcome.out, "");
      EXPECT_EQ(read_file(path), text);
    }
  }
}

Json sarif_result(const std::string& bytes, std::string_view id) {
  const Json log = Json::parse(run_verbatim({"audit", "-", "--sarif"}, bytes).out);
  for (const Json& result : log.at("runs").array().at(0).at("results").array()) {
    if (result.at("ruleId").string() == id) return result;
  }
  return {};
}

TEST(Sarif, ALineFollowsItsRuleAndAFingerprintDoesNot) {
  const std::string rego(kOpenStreams);
  const std::pair<std::string, int> files[] = {
      {rego, 3},
      {"# Moved\n\n" + rego, 5},
      {"version = '0.1.0'\nalgorithm = 'sha256'\n[data]\n'policy.rego' = '''\n" + rego + "'''", 7}};
  std::set<std::string> fingerprints;
  for (const auto& [bytes, line] : files) {
    const Json result = sarif_result(bytes, "stream_read");
    EXPECT_CONTAINS(result.at("locations").dump(), "\"startLine\":" + std::to_string(line) + "}");
    fingerprints.insert(result.at("partialFingerprints").dump());
  }
  EXPECT_EQ(fingerprints.size(), 1U);
  EXPECT_FALSE(
      fingerprints.contains(sarif_result(rego, "rules_unknown").at("partialFingerprints").dump()));
}

TEST(Sarif, FollowsItsSchema) {
  REQUIRE_NPM_ORACLES();
  const TemporaryFolder folder;
  const std::string baseline = folder.write(
      "b", R"({"format": 1, "waived": [{"id": "rules_unknown", "reason": "reviewed"}]})");
  const std::string log =
      run_verbatim({"audit", source_path("examples/pod.yaml"), "--sarif", "--baseline", baseline})
          .out;
  EXPECT_CONTAINS(log, "\"suppressions\"");
  const Outcome checked = run_program(npm_script("check-sarif.cjs"), log);
  EXPECT_EQ(checked.exit_code, 0) << checked.out << checked.err;
  EXPECT_EQ(
      run_program(npm_script("check-sarif.cjs"), replaced(log, "\"help\"", "\"hlep\"")).exit_code,
      1);
}

}  // namespace
}  // namespace verbatim::testing
