#include <filesystem>

#include "base/json.h"
#include "tests/cli/json_lines.h"
#include "tests/support/expect.h"
#include "tests/support/probe.h"

namespace verbatim::testing {
namespace {

using namespace std::literals;

// Such as "yyn".
std::string verdicts_of(const Outcome& outcome) {
  std::string verdicts;
  for (const Json& result : json_lines(outcome))
    verdicts += result.at("allowed").boolean() ? 'y' : 'n';
  return verdicts;
}

std::vector<std::string> without_file_names(const Json& prints) {
  std::vector<std::string> lines;
  for (const Json& print : prints.array())
    lines.push_back(print.string().substr(print.string().find(':')));
  return lines;
}

// Runs `verbatim COMMAND policy.rego - MORE...` with `log` as standard input.
Outcome replay(const std::string& command, const std::string& rules, const std::string& log,
               std::vector<std::string> more = {}) {
  const TemporaryFolder folder;
  more.insert(more.begin(),
              {command, folder.write("policy.rego", "package agent_policy\n" + rules), "-"});
  return run_verbatim(more, log);
}

std::string request(const std::string& kind, const Json::Object& body = {}) {
  return Json(Json::Object{{"kind", kind}, {"request", body}}).dump() + "\n";
}

// Runs an exec request, as a user who has no passwd entry.
Outcome run(const Json::Array& arguments, const Json::Array& environment,
            std::vector<std::string> more = {}) {
  const Json::Object process = {
      {"Args", arguments}, {"Env", environment}, {"User", Json::Object{{"UID", 1'234'567'890}}}};
  return replay("run", "ExecProcessRequest := true",
                request("ExecProcessRequest", {{"process", process}}), std::move(more));
}

TEST(Eval, GivesEveryRecordedVerdictAndPrint) {
  REQUIRE_SHARED_DATA();
  size_t requests = 0;
  for (const auto& entry : std::filesystem::directory_iterator(shared_path("recorded"))) {
    if (!entry.is_directory()) continue;
    const std::string folder = "recorded/" + entry.path().filename().string() + "/";
    SCOPED_TRACE(folder);
    std::vector<std::string> command = {"eval", shared_path(folder + "policy.rego"),
                                        shared_path(folder + "inputs.txt"), "--json"};
    const Outcome plain = run_verbatim(command);
    command.emplace_back("--trace");
    const Outcome traced = run_verbatim(command);
    EXPECT_EQ(verdicts_of(plain), verdicts_of(traced));

    const std::vector<Json> results = json_lines(traced);
    const Json verdicts = Json::parse(read_shared(folder + "outputs.json"));
    const Json prints = Json::parse(read_shared(folder + "prints.json"));
    ASSERT_EQ(results.size(), verdicts.array().size());
    for (size_t i = 0; i < results.size(); ++i, ++requests) {
      EXPECT_EQ(results[i].at("allowed").boolean(), verdicts.array()[i].boolean()) << i;
      EXPECT_EQ(results[i].at("rego").string(), "v0");
      EXPECT_EQ(without_file_names(results[i].at("prints")),
                without_file_names(prints.array().at(i)))
          << i;
    }
  }
  EXPECT_EQ(requests, 315U);
}

TEST(Eval, LoadsEveryPublishedPolicyInItsDialect) {
  REQUIRE_SHARED_DATA();
  const Json files = Json::parse(read_shared("manifests/manifest.json"));
  for (const Json& file : files.array()) {
    const std::string path = shared_path("manifests/" + file.at("file").string());
    const std::vector<Json> documents = json_lines(run_verbatim({"digest", path, "--json"}));
    ASSERT_EQ(documents.size(), file.at("policies").array().size()) << path;
    for (size_t i = 0; i < documents.size(); ++i) {
      std::vector<std::string> command = {"eval", path, "-", "--json"};
      if (documents.size() > 1)
        command.insert(command.end(), {"--workload", documents[i].at("workload").string()});
      const Outcome outcome =
          run_verbatim(command, request("DestroySandboxRequest") + request("SetPolicyRequest"));
      ASSERT_EQ(verdicts_of(outcome), "yn") << path << outcome.err;
      const bool is_v1 = file.at("policies").array()[i].at("loads").at("regorus_v1").boolean();
      EXPECT_EQ(json_lines(outcome)[0].at("rego").string(), is_v1 ? "v1" : "v0") << path;
    }
  }
}

TEST(Eval, AllowsTheProbeAndDeniesItsTrimmedRequests) {
  REQUIRE_SHARED_DATA();
  const std::string policy = probe_policy();
  for (const auto& [log, verdicts] : {std::pair("allowed.jsonl", "yyy"sv),
                                      {"denied-create.jsonl", "yn"},
                                      {"denied-exec.jsonl", "yyn"},
                                      {"denials/guest-policy-log.jsonl", "nyn"}}) {
    const Outcome outcome =
        run_verbatim({"eval", "-", shared_path("probe/") + log, "--json"}, policy);
    EXPECT_EQ(verdicts_of(outcome), verdicts) << log;
    EXPECT_EQ(outcome.exit_code, verdicts.ends_with('y') ? 0 : 1) << log;
  }
}

TEST(Eval, TellsPeopleWhatHappenedAndEscapesPrints) {
  const Outcome outcome =
      replay("eval", "Yes if print(input.text)\nNo := false\nBroken := 1 + input",
             request("Yes", {{"text", "\x1B[2J\nforged "}}) + request("No") + request("Broken") +
                 request("Missing"),
             {"--trace"});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(outcome.out.substr(outcome.out.find("policy.rego")), R"(policy.rego: Rego v1
line 1: Yes: allowed
    agent_policy:2: \u{1b}[2J\nforged\u{20}
line 2: No: denied
  1. the policy allows no request of this kind
     rule     line 3, in No: its value is not true
     change   only another policy can allow this request
line 3: Broken: denied with an internal error: policy line 4: this operator needs a number on each side, not a number and an object
line 4: Missing: denied with an internal error: the policy leaves this request undefined
  1. the policy has no rule for this kind of request
     change   use a policy that was made for this version of Kata
)");
}

TEST(Eval, TheStartUpQuestionIsNoDenial) {
  const std::string rules = "default AllowRequestsFailingPolicy := false\nYes := true";
  EXPECT_EQ(replay("eval", rules, request("AllowRequestsFailingPolicy") + request("Yes")).exit_code,
            0);
  EXPECT_EQ(replay("eval", rules, request("AllowRequestsFailingPolicy")).exit_code, 1);
}

TEST(Eval, WarnsOfAPolicyThatFailsOpen) {
  const Outcome outcome =
      replay("eval", "AllowRequestsFailingPolicy := true\nNo := false", request("No"), {"--json"});
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(outcome.out, R"({"kind":"No","allowed":true,"result":"denied","line":1,"rego":"v1"})"
                         "\n");
  EXPECT_CONTAINS(outcome.err, "the agent ignores every denial");
}

TEST(Eval, RefusesWithTheFileThePlaceAndTheCause) {
  const auto expect = [](const Outcome& outcome, int exit_code, std::string_view message) {
    EXPECT_EQ(outcome.exit_code, exit_code) << outcome.err;
    EXPECT_CONTAINS(outcome.err, message);
    EXPECT_FALSE(contains(outcome.out, "allowed"));
  };
  expect(replay("eval", "A := (", request("A")), 2,
         "policy.rego: policy line 2, column 7: expected a value");
  expect(replay("eval", "A { true }", request("A"), {"--rego", "v1"}), 2, "Rego v1 needs \"if\"");
  expect(replay("eval", "A := true", request("A"), {"--rego", ""}), 2, "--rego takes v0 or v1");
  expect(replay("eval", "A := true", request("A") + "{\"kind\":"), 2,
         "standard input: line 2, column 8: not JSON");
  expect(replay("eval", "A if rand.intn(\"\", 2)", request("A")), 3,
         "standard input: line 1: policy line 2: the builtin rand.intn is not supported");
  expect(replay("eval",
                R"(s := sprintf("%1000000d", [1])
                   A := [concat("", [s, s]) | some i in numbers.range(1, 9000)])",
                request("A")),
         3, "standard input: line 1: this needs more memory than Verbatim may use");
  expect(run_verbatim({"eval", "-", "/dev/null"}, request("A")), 2, "the policy (SRC) comes first");
  expect(replay("eval", "A := true", "[" + request("A") + "]"), 2, "not a JSON array");
  expect(replay("eval", "A := true", "{}"), 2, "line 1: there is no \"kind\"");
  expect(replay("eval", "A := true", "{\0}\0"s), 2, "UTF-16 without a byte order mark");
  expect(run_verbatim({"eval", "-", "-"}), 2, "cannot both be standard input");
  expect(run_verbatim({"eval", "-", "/dev/null"},
                      "version = \"0.1.0\"\nalgorithm = \"sha256\"\n[data]\n"),
         3, "there is no policy.rego");
}

TEST(Run, GivesTheProbeItsSixValues) {
  REQUIRE_SHARED_DATA();
  const auto run_probe = [policy = probe_policy()](const char* log) {
    return run_verbatim(
        {"run", "-", shared_path("probe/") + log, "--", "cat", "/proc/self/environ"}, policy);
  };
  const Outcome outcome = run_probe("allowed.jsonl");
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  for (const std::string_view entry : kProbeEntries)
    EXPECT_CONTAINS(outcome.out, '\0' + std::string(entry) + '\0');

  for (const char* log : {"denied-create.jsonl", "denied-exec.jsonl"}) {
    const Outcome denied = run_probe(log);
    EXPECT_EQ(denied.exit_code, 1);
    EXPECT_CONTAINS(denied.out, "Request: denied");
    EXPECT_FALSE(contains(denied.out, "PATH="));
  }
}

TEST(Run, GivesNothingButTheRequestsEnvironment) {
  const std::string longest = "L=" + std::string(131'069, 'x');
  const Outcome outcome =
      run({"/bin/cat", "/proc/self/environ"}, {"B= 1\n", "  =spaces", "A=1", "B=\t2", longest});
  EXPECT_EQ(outcome.out, "B=\t2\0  =spaces\0A=1\0"s + longest + "\0HOME=/\0"s);
  EXPECT_EQ(outcome.err, "");
}

TEST(Run, PassesArgumentsAndTheExitCodeOn) {
  const Outcome outcome = run(
      {"never"}, {},
      {"--", "/bin/sh", "-c", "printf '<%s>' \"$@\"; exit 7", "sh", "[a,b]", "", "--", "--json"});
  EXPECT_EQ(outcome.out, "<[a,b]><><--><--json>");
  EXPECT_EQ(outcome.exit_code, 7);
}

TEST(Run, SearchesOnlyTheRequestsPath) {
  EXPECT_EQ(run({"true"}, {"PATH=/bin"}).exit_code, 0);
  const Outcome outcome = run({"true"}, {"PATH=/bin\n"});
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_CONTAINS(outcome.err, "cannot run \"true\"");
}

TEST(Run, RunsNothingThatItCannotRunExactly) {
  const Json::Array echo = {"/bin/echo", "ran"};
  const std::pair<Outcome, const char*> cases[] = {
      {run(echo, {"A=1", "B=\0"s}), "standard input: line 1: environment entry 2 contains a NUL"},
      {run(echo, {"A=1", 2}), "entry 2 of process.Env is a number, not a string"},
      {run({"/bin/echo", "\0"s}, {}), "entry 2 of Args contains a NUL"},
      {run({}, {}), "Args is empty"},
      {run(echo, {}, {"--"}), "nothing follows"},
      {replay("run", "Other := true", request("Other"), {"--", "/bin/echo"}),
       "Other starts no process"},
  };
  for (const auto& [outcome, message] : cases) {
    EXPECT_EQ(outcome.exit_code, 2);
    EXPECT_EQ(outcome.out, "");
    EXPECT_CONTAINS(outcome.err, message);
  }
}

}  // namespace
}  // namespace verbatim::testing
