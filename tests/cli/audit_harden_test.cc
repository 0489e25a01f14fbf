#include <filesystem>

#include "base/base64.h"
#include "base/file.h"
#include "base/hex.h"
#include "tests/cli/json_lines.h"
#include "tests/support/expect.h"
#include "tests/support/probe.h"
#include "tests/support/saved.h"

namespace verbatim::testing {
namespace {

Outcome harden(const std::string& bytes, const Words& more = {}) {
  return run_verbatim(Words{"harden", "-", "-o", "-"} + more, bytes);
}

Json digest_of(const std::string& bytes) {
  return json_lines(run_verbatim({"digest", "-", "--json"}, bytes)).at(0);
}

std::string pod(const std::string& name, const std::string& value) {
  return "---\nkind: Pod # Kept\napiVersion: v1\nmetadata:\n  name: " + name +
         "\n  annotations:\n    io.katacontainers.config.agent.policy: " + value + "\nspec: {}\n";
}

TEST(HardenCommand, KeepsEachFormAndPrintsBothDigests) {
  REQUIRE_SHARED_DATA();
  const TemporaryFolder folder;
  const std::string rego = folder.write("policy.rego", probe_policy());
  Words inputs = {probe_policy(), to_base64(probe_policy()) + "\n",
                  read_shared("manifests/kata-2025-12-initdata-gpu-pod.yaml")};
  for (const char* form : {"toml", "annotation", "image"}) {
    inputs.push_back(run_verbatim({"initdata", "pack", rego, "--format", form}).out);
  }
  inputs.push_back(run_program({"gzip"}, inputs[3]).out);
  for (const std::string& input : inputs) {
    const Outcome outcome = harden(input);
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    const Json before = digest_of(input);
    const Json after = digest_of(outcome.out);
    EXPECT_EQ(before.at("form").string(), after.at("form").string());
    EXPECT_NE(before.at("digest").string(), after.at("digest").string());
    EXPECT_CONTAINS(outcome.err, "old digest  " + before.at("digest").string());
    EXPECT_CONTAINS(outcome.err, "new digest  " + after.at("digest").string());
    EXPECT_TRUE(harden(outcome.out).out == outcome.out);
    EXPECT_CONTAINS(run_verbatim({"audit", "-"}, outcome.out).out, ", hardened\n");
  }
}

TEST(HardenCommand, ChangesOnlyThePolicysBytes) {
  REQUIRE_SHARED_DATA();
  const std::string stock = read_shared("recorded/web/policy.rego");
  const std::string strict = harden(stock).out;
  const std::string before = to_base64(stock);
  const std::string after = to_base64(strict);
  const auto document = [](const std::string& policy) {
    return "# Kept\nversion='0.1.0'\nalgorithm='sha384'\nmore=1\n[data]\n'policy.rego' = '''\n" +
           policy + "''' # Kept\na=\"b\"";
  };
  const auto json = [](const std::string& value) {
    return R"({"kind":"Pod","metadata":{"annotations":{"io.katacontainers.config.agent.policy":")" +
           value + "\"}}}";
  };
  const std::string comment = "# " + before + "\n";
  const std::pair<std::string, std::string> cases[] = {
      {document(stock), document(strict)},
      {comment + pod("a", "'" + before + "'"), comment + pod("a", "'" + after + "'")},
      {pod("a", before) + pod("b", before), pod("a", after) + pod("b", after)},
      {pod("a", "|\n      " + before.substr(0, 9) + "\n      " + before.substr(9)),
       pod("a", "|\n      " + after)},
      {utf16(pod("a", before)), utf16(pod("a", after))},
      {json("\\u00" + to_hex(before.substr(0, 1)) + before.substr(1)), json(after)}};
  for (const auto& [input, expected] : cases) {
    const Outcome outcome = harden(input);
    EXPECT_TRUE(outcome.out == expected) << input.substr(0, 60) << outcome.err;
  }
  EXPECT_TRUE(harden(cases[2].first, {"--workload", "b"}).out ==
              pod("a", before) + pod("b", after));

  const auto list = [](const std::string& value) {
    const std::string key = "annotations: {io.katacontainers.config.agent.policy: ";
    return "kind: List\nitems:\n- {kind: Pod, metadata: {name: a, " + key + "&p " + value +
           "}}}\n- {kind: Pod, metadata: {name: b, " + key + "*p }}}\n";
  };
  EXPECT_TRUE(harden(list(before)).out == list(after));
  EXPECT_CONTAINS(harden(list(before), {"--workload", "b"}).err, "cannot be replaced by itself");
}

TEST(HardenCommand, RefusesUnknownRulesAndWritesNothing) {
  const TemporaryFolder folder;
  const Outcome outcome =
      run_verbatim({"harden", source_path("examples/pod.yaml"), "-o", folder.path("out")});
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_CONTAINS(outcome.err, "not the rules of a known release");
  EXPECT_FALSE(std::filesystem::exists(folder.path("out")));
}

// Users have measured its output, and audit must go on recognising that.
TEST(HardenCommand, ItsOutputIsStable) {
  REQUIRE_SHARED_DATA();
  const std::string old = read_shared("recorded/pod-exec/policy.rego");
  EXPECT_EQ(digest_of(harden(probe_policy()).out).at("digest").string(),
            "5770e73f375de1d1af391ffc7100e551dd2e6d8da26ae8910fe9b86fe1866350");
  const Outcome outcome = harden(old, {"--refuse-trimmed"});
  EXPECT_EQ(digest_of(outcome.out).at("digest").string(),
            "2c9ed931c5efe1bbd2737a3e7e7d32d69341e511310a26f900f90654b90951d1");
  EXPECT_CONTAINS(outcome.err, "would be trimmed, so the container can no longer start");
}

const Json& item_with(const Json& list, const char* key, std::string_view value) {
  for (const Json& item : list.array()) {
    if (item.at(key).string() == value) return item;
  }
  throw std::runtime_error("no item has " + std::string(value));
}

TEST(AuditCommand, TheThresholdSetsTheExitCode) {
  REQUIRE_SHARED_DATA();
  const std::string strict = harden(read_shared("stack/plain/pod.yaml"), {"--strict"}).out;
  EXPECT_EQ(run_verbatim({"audit", "-"}, strict).exit_code, 1);
  EXPECT_EQ(run_verbatim({"audit", "-", "--fail-on", "medium"}, strict).exit_code, 0);
  EXPECT_EQ(run_verbatim({"audit", "-", "--fail-on", "never"}, strict).exit_code, 2);
  EXPECT_EQ(
      run_verbatim({"audit", source_path("examples/pod.yaml"), "--fail-on", "high"}).exit_code, 1);
}

TEST(AuditCommand, EvalAllowsEachExample) {
  REQUIRE_SHARED_DATA();
  const std::string path = shared_path("manifests/ms-2024-01-pod-exec.yaml");
  const Json report = json_lines(run_verbatim({"audit", path, "--json"})).at(0);
  EXPECT_TRUE(report.at("rules").at("known").boolean());
  EXPECT_EQ(report.at("containers").array().size(), 2U);
  const Json& finding = item_with(report.at("findings"), "id", "exec_env_unchecked");
  std::string log;
  for (const Json& request : finding.at("example").array()) log += request.dump() + "\n";
  EXPECT_CONTAINS(log, "LD_PRELOAD");
  EXPECT_EQ(run_verbatim({"eval", path, "-"}, log).exit_code, 0);
}

TEST(AuditCommand, SarifAndTextKeepAPolicysTextAsText) {
  const TemporaryFolder folder;
  const std::string path = folder.write("a b.yaml", pod("a", to_base64(R"(package agent_policy
policy_data := {"containers": [{"OCI": {"Annotations": {"io.kubernetes.cri.container-name": "[x](1){0}\u001b"}}}]})")));
  EXPECT_FALSE(contains(run_verbatim({"audit", path}).out, "\x1B"));
  const Json log = Json::parse(run_verbatim({"audit", path, "--sarif"}).out);
  EXPECT_EQ(log.at("version").string(), "2.1.0");
  const Json& result =
      item_with(log.at("runs").array().at(0).at("results"), "ruleId", "container_unconfirmed");
  EXPECT_EQ(result.at("level").string(), "error");
  EXPECT_CONTAINS(result.at("message").at("text").string(), R"("\[x\](1){{0}}\\u{{1b}}")");
  EXPECT_CONTAINS(result.at("locations").dump(), R"(/a%20b.yaml"},"region":{"startLine":7})");
}

TEST(AuditCommand, ReportsWhatKatasDecodersReadDifferently) {
  const Outcome outcome = run_verbatim(
      {"audit", "-"},
      "version='0.1.0'\nalgorithm='sha256'\n[data]\n'policy.rego'='''package agent_policy\r\n'''");
  EXPECT_CONTAINS(outcome.out, "decoder_difference");
  EXPECT_CONTAINS(outcome.out, "one digest stands for two texts");
}

}  // namespace
}  // namespace verbatim::testing
