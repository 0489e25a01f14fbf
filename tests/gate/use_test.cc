// What relies on a gate: verify, a model, and a reader of the guide.

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/file.h"
#include "base/text.h"
#include "review/hunks.h"
#include "tests/cli/json_lines.h"
#include "tests/gate/world.h"
#include "verifier/simulator/tdx.h"

namespace verbatim::testing {
namespace {

namespace fs = std::filesystem;
using Verify = GateTest;
using Mcp = GateTest;
using Guide = GateTest;

TEST_F(Verify, TheGateCanBeNarrowedButNotSkipped) {
  accepted("web", document());
  accepted("api", document("a"));
  const Words verify = Words{"verify", "--gate", gate_, "--json"} + simulate("guest", document());
  const auto with = [&](const Words& words, std::string_view input = "") {
    return run_verbatim(verify + words, input);
  };
  EXPECT_EQ(with({"--workload", "web"}).exit_code, 0);
  EXPECT_TRUE(refused(with({"--workload", "api"}), "not_approved"));
  EXPECT_EQ(with({"--initdata", "-"}, document()).exit_code, 0);
  EXPECT_TRUE(refused(with({"--initdata", "-"}, document("a")), "binding_mismatch"));
  EXPECT_TRUE(refused(with({"--skip", "initdata"}), "cannot be skipped", 2));
  EXPECT_TRUE(refused(with({"--gate-pin", std::string(64, '0')}), "lacks the pinned", 2));
  EXPECT_TRUE(refused(run_verbatim(Words{"verify", "--gate", gate_, "--initdata", "-", "--json"} +
                                       simulate("other", document("b")),
                                   document("b")),
                      "not_approved"));
}

TEST_F(Verify, RealHardwareIsAcceptedOnceItsPolicyIs) {
  REQUIRE_SHARED_DATA();
  const std::string real = shared_path("attestation/snp/aci-v3-milan-policy/");
  const Words verify = {
      "verify",       real + "report.bin", "--gate",       gate_,
      "--collateral", real + "vcek.der",   "--collateral", shared_path("attestation/amd"),
      "--cache",      path("none"),        "--at",         "2026-07-15T14:56:56Z",
      "--skip",       "measurement,nonce", "--json"};
  const std::string id = approved("real", read_file(real + "policy.rego"));
  EXPECT_TRUE(refused(run_verbatim(verify), "not_approved"));
  ASSERT_EQ(accept(id), "ACCEPTED");
  const Json result = json_of(run_verbatim(verify));
  EXPECT_EQ(result.at("workloads").dump(), R"(["real"])");
  EXPECT_CONTAINS(result.at("warnings").dump(), "policy_not_for_kata");
}

TEST_F(Verify, ASimulatedTdxQuoteMustCarryAllOfTheDigest) {
  const std::string text = replaced(document(), "sha256", "sha384");
  accepted("web", text);
  const verifier::Time now = verifier::current_time();
  verifier::simulator::TdxScenario scenario(verifier::simulator::TdxKeys(), now);
  for (const size_t size : {size_t{48}, size_t{32}}) {
    scenario.mr_config_id = digest(HashAlgorithm::kSha384, text).substr(0, size);
    const verifier::simulator::TdxEvidence evidence = scenario.sign();
    const Outcome outcome =
        run_verbatim({"verify", write("quote", evidence.quote), "--gate", gate_,
                      "--insecure-trust-root", write("root", evidence.root), "--cache",
                      path("none"), "--skip", "revocation,tcb,measurement,nonce"});
    EXPECT_TRUE(contains(outcome.out, size == 48 ? "workload web" : "failed: initdata"));
    EXPECT_EQ(outcome.exit_code, size == 48 ? 0 : 1);
  }
}

Json call(const char* tool, Json::Object arguments) {
  return Json::Object{{"name", tool}, {"arguments", std::move(arguments)}};
}

TEST_F(Mcp, EachToolGivesTheCommandLinesAnswer) {
  REQUIRE_NPM_ORACLES();
  accepted("web", document());
  const std::string id = propose("web", document("a"));
  simulate("guest", document());
  fs::copy(source_path("examples"), path(""));
  const std::string at = verifier::format_time(verifier::current_time());
  const std::vector<std::pair<Json, Words>> cases = {
      {call("digest", {{"source", path("pod.yaml")}}), {"digest", "./pod.yaml"}},
      {call("audit", {{"source_text", read_file(path("pod.yaml"))}}), {"audit", "./pod.yaml"}},
      {call("explain", {{"source", "pod.yaml"}, {"denial", "trimmed-request.jsonl"}}),
       {"explain", "./pod.yaml", "./trimmed-request.jsonl"}},
      {call("verify", {{"evidence", "guest/report.bin"},
                       {"collateral", Json::Array{"guest/collateral"}},
                       {"at", at}}),
       {"verify", "./guest/report.bin", "--collateral=guest/collateral", "--cache=none",
        "--gate=gate", "--at", at}},
      {call("review", {{"id", id}}), {"gate", "review", "gate", id}},
      {call("propose", {{"name", "api"}, {"source", "pod.yaml"}, {"note", "--revoke"}}),
       {"gate", "propose", "gate", "api", "pod.yaml", "--note=--revoke"}},
      {call("propose", {{"name", "web"}, {"revoke", true}}),
       {"gate", "propose", "gate", "web", "--revoke"}},
      {call("propose", {{"all", "pod.yaml"}, {"keep_old", true}}),
       {"gate", "propose", "gate", "--all", "pod.yaml", "--keep-old"}},
      {call("status", {}), {"gate", "status", "gate"}}};
  Json::Array calls;
  for (const auto& [request, words] : cases) calls.push_back(request);
  const std::vector<Json> answers =
      call_with_sdk({install(), "mcp", "--root", path(""), "--gate", gate_}, calls);
  const std::vector<Json> stateless = call_with_sdk(
      {path("bin/verbatim"), "mcp", "--root", path(""), "--gate", gate_}, calls, "2026-07-28");
  EXPECT_EQ(stateless.at(0).at("tools").dump(), answers.at(0).at("tools").dump());
  for (size_t i = 0; i < cases.size(); ++i) {
    EXPECT_EQ(stateless.at(i + 1).at("content").dump(), answers.at(i + 1).at("content").dump());
    const Outcome outcome = run_program(Words{"env", "--chdir", path(""), "bin/verbatim"} +
                                        cases[i].second + Words{"--json"});
    const Json& answer = answers.at(i + 1);
    ASSERT_FALSE(answer.at("isError").boolean()) << answer.dump();
    const Json& content = answer.at("structuredContent");
    EXPECT_EQ(content.at("exit_code").unsigned_integer(), outcome.exit_code);
    const Json results = json_lines(outcome);
    if (cases[i].second[0] == "audit") {
      EXPECT_EQ(content.at("results").array().at(0).at("summary").dump(),
                results.array().at(0).at("summary").dump());
    } else {
      EXPECT_EQ(content.at("results").dump(), results.dump());
    }
  }
  EXPECT_EQ(status("proposal").size(), 4);
  EXPECT_EQ(exported().size(), 1);
}

TEST_F(Mcp, TheOperatorsPinOutranksTheGates) {
  REQUIRE_NPM_ORACLES();
  const std::string head = accepted("web", document());
  const Words server = {install(), "mcp", "--root", path(""), "--gate", gate_, "--gate-pin"};
  EXPECT_TRUE(refused(run_program(server + Words{std::string(64, '0')}), "lacks the pinned", 2));
  simulate("guest", document());
  git({"config", "verbatim.pin", std::string(64, '0')});
  const std::vector<Json> answers =
      call_with_sdk(server + Words{head},
                    {call("status", {}), call("verify", {{"evidence", "guest/report.bin"}})});
  EXPECT_FALSE(answers.at(1).at("isError").boolean()) << answers[1].dump();
  EXPECT_FALSE(answers.at(2).at("isError").boolean()) << answers[2].dump();
}

TEST_F(Mcp, AStatelessRequestNamesItsVersionAndCapabilities) {
  const auto ask = [&](const std::string& method, const std::string& version,
                       bool is_whole = true) {
    Json::Object meta = {{"io.modelcontextprotocol/protocolVersion", version}};
    if (is_whole) meta.emplace_back("io.modelcontextprotocol/clientCapabilities", Json::Object());
    const Json request = Json::Object{{"jsonrpc", "2.0"},
                                      {"id", 1},
                                      {"method", method},
                                      {"params", Json::Object{{"_meta", meta}}}};
    return json_of(run_verbatim({"mcp", "--root", path("")}, request.dump()));
  };
  const Json found = ask("server/discover", "2026-07-28").at("result");
  EXPECT_EQ(found.at("supportedVersions").array().at(0).string(), "2026-07-28");
  EXPECT_EQ(found.at("resultType").string(), "complete");
  const Json error = ask("tools/list", "2099-01-01").at("error");
  EXPECT_EQ(error.at("code").dump(), "-32022");
  EXPECT_EQ(error.at("data").at("supported").dump(), found.at("supportedVersions").dump());
  EXPECT_EQ(ask("tools/list", "2026-07-28", false).at("error").at("code").dump(), "-32602");
  EXPECT_EQ(ask("ping", "2026-07-28").at("error").at("code").dump(), "-32601");
}

TEST_F(Mcp, ALargeReplyStartsWithItsSummaryAndGivesTheRestInParts) {
  REQUIRE_SHARED_DATA();
  fs::copy(shared_path("stack/two-containers/pod.yaml"), path("pod.yaml"));
  const auto ask = [&](const std::string& part) {
    const Json request =
        Json::Object{{"jsonrpc", "2.0"},
                     {"id", 1},
                     {"method", "tools/call"},
                     {"params", call("audit", {{"source", "pod.yaml"}, {"part", part}})}};
    const std::string reply = run_verbatim({"mcp", "--root", path("")}, request.dump() + "\n").out;
    EXPECT_LT(reply.size(), 20'000U);
    return Json::parse(reply).at("result").at("structuredContent");
  };
  const Json whole = json_lines(run_verbatim({"audit", path("pod.yaml"), "--json"})).at(0);
  EXPECT_EQ(ask("").at("results").array().at(0).object().at(0).first, "verdict");

  const Json::Array& findings = whole.at("findings").array();
  for (size_t next = 0; next < findings.size();) {
    const Json::Array some = ask("/results/0/findings@" + std::to_string(next)).at("value").array();
    ASSERT_FALSE(some.empty());
    for (const Json& finding : some) {
      EXPECT_EQ(finding.at("detail").string(), findings.at(next++).at("detail").string());
    }
  }
  EXPECT_EQ(ask("/results/0/findings/0/example").at("value").dump(),
            findings[0].at("example").dump());
  for (const char* part : {"results", "/results/9", "/results/0/findings@x", "/nothing"}) {
    EXPECT_EQ(ask(part).at("exit_code").unsigned_integer(), 2U) << part;
  }
}

TEST_F(Mcp, ReadsNothingOutsideItsRoot) {
  REQUIRE_NPM_ORACLES();
  const std::string secret = write("secret.toml", document());
  fs::create_directories(path("root/folder"));
  fs::create_symlink(secret, path("root/absolute"));
  fs::create_symlink("../../secret.toml", path("root/folder/relative"));
  fs::create_directory_symlink("..", path("root/up"));
  ASSERT_EQ(mkfifo(path("root/fifo").c_str(), 0600), 0);
  write("root/-", document("a"));
  std::vector<std::pair<Json, std::string>> cases = {
      {call("verify", {{"evidence", "-"}, {"collateral", Json::Array{"folder"}}}), "outside"},
      {call("digest", {{"source", "fifo"}}), "no regular file"},
      {call("digest", {{"source", std::string("-\0x", 3)}}), "NUL"},
      {call("digest", {{"source", 1}}), "expected a string"},
      {call("digest", {}), "missing"},
      {call("status", {{"gate", gate_}}), "no argument"},
      {call("status", {}), "without --gate"}};
  for (const std::string& name : Words{secret, "../secret.toml", "absolute", "folder/relative",
                                       "up/secret.toml", path("root/../secret.toml")}) {
    cases.emplace_back(call("digest", {{"source", name}}), "outside");
  }
  Json::Array calls;
  for (const auto& [request, cause] : cases) calls.push_back(request);
  calls.push_back(call("digest", {{"source", "-"}}));
  const std::vector<Json> answers =
      call_with_sdk({build_path("bin/verbatim"), "mcp", "--root", path("root")}, calls);
  for (size_t i = 0; i < cases.size(); ++i) {
    EXPECT_TRUE(answers.at(i + 1).at("isError").boolean()) << i;
    EXPECT_CONTAINS(answers.at(i + 1).dump(), cases[i].second);
  }
  EXPECT_CONTAINS(answers.back().dump(), host_data_of(document("a")));
  EXPECT_TRUE(
      refused(run_verbatim({"mcp", "--root", path("root"), "--gate", gate_}), "outside", 2));
}

TEST_F(Mcp, OutlivesBadMessages) {
  const Outcome outcome = run_verbatim({"mcp", "--root", path(""), "--gate", gate_}, R"(not json
[]
{"jsonrpc":"2.0","id":1,"method":"ping","method":"tools/call"}
{"jsonrpc":"2.0","id":2,"method":"resources/read"}
{"jsonrpc":"2.0","id":3,"method":"tools/call","params":[]}
{"jsonrpc":"2.0","method":"tools/call","params":{"name":"propose","arguments":{"name":"a","source_text":"package a"}}}
{"jsonrpc":"2.0","id":4,"method":"tools/call","params":{"name":"propose","arguments":{"name":"--approvers=approvers"}}}
)");
  const std::vector<Json> answers = json_lines(outcome);
  const Words codes = {"-32700", "-32600", "-32700", "-32601", "-32602"};
  ASSERT_EQ(answers.size(), codes.size() + 1);
  for (size_t i = 0; i < codes.size(); ++i)
    EXPECT_EQ(answers[i].at("error").at("code").dump(), codes[i]);
  EXPECT_CONTAINS(answers.back().dump(), "is no name");
  EXPECT_TRUE(status("proposal").empty());
}

// In the guide's console blocks, "$ " starts a command. All other lines must be in the output, in
// their order, and "..." in them stands for anything.
TEST_F(Guide, RunsAsItIsWritten) {
  std::string script = "set -e -o pipefail; exec 2>&1 < \"$0\"\n";
  Words shown;
  bool is_console = false;
  for (const std::string& line : review::lines_in(read_file(source_path("docs/guides/gate.md")))) {
    if (line.starts_with("```")) {
      is_console = line == "```console\n";
    } else if (is_console && (line.starts_with("$ ") || script.ends_with("\\\n"))) {
      script += line.substr(2);
    } else if (is_console && line != "\n" && line != "yes\n") {
      for (const std::string& part : review::lines_in(replaced(line, "...", "\n"))) {
        shown.push_back(part.substr(0, part.size() - 1));
      }
    }
  }
  const Descriptor terminal(posix_openpt(O_RDWR | O_NOCTTY));
  ASSERT_TRUE(terminal && grantpt(terminal.get()) == 0 && unlockpt(terminal.get()) == 0);
  const Descriptor held(open(ptsname(terminal.get()), O_RDWR | O_NOCTTY));
  ASSERT_EQ(::write(terminal.get(), "yes\nyes\nyes\nyes\n", 16), 16);
  fs::create_directory(path("guide"));
  fs::copy(source_path("examples"), path("guide/examples"), fs::copy_options::recursive);
  const Outcome outcome = run_program(
      {"env", "--chdir", path("guide"),
       fmt::format("PATH={}:{}", build_path("bin"), std::getenv("PATH")),
       "XDG_CACHE_HOME=" + path("cache"), "bash", "-c", script, ptsname(terminal.get())});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.out;
  ASSERT_GT(shown.size(), 20);
  size_t at = 0;
  for (const std::string& part : shown) {
    at = outcome.out.find(part, at);
    ASSERT_NE(at, outcome.out.npos) << part << "\nis not in its place in:\n" << outcome.out;
    at += part.size();
  }
}

}  // namespace
}  // namespace verbatim::testing
