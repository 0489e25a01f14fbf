#include <algorithm>
#include <filesystem>

#include "base/file.h"
#include "tests/cli/json_lines.h"
#include "tests/support/expect.h"
#include "tests/support/probe.h"

namespace verbatim::testing {
namespace {

Outcome explain_example(const std::string& denial, const Words& more = {}) {
  return run_verbatim(Words{"explain", source_path("examples/pod.yaml"), "-"} + more, denial);
}

TEST(ExplainCommand, NamesTheNewlineInEveryFormOfTheProbesDenial) {
  REQUIRE_SHARED_DATA();
  const std::string policy = probe_policy();
  size_t files = 0;
  for (const auto& file : std::filesystem::directory_iterator(shared_path("probe/denials"))) {
    SCOPED_TRACE(file.path());
    const Outcome outcome = run_verbatim({"explain", "-", file.path()}, policy);
    EXPECT_EQ(outcome.exit_code, 1) << outcome.err;
    EXPECT_LE(std::ranges::count(outcome.out + outcome.err, '\n'), 20);
    EXPECT_CONTAINS(outcome.out, R"(container "probe")");
    EXPECT_CONTAINS(outcome.out,
                    R"((T_TRAILING_NL): the request lacks a newline ("\n") at the end)");
    EXPECT_CONTAINS(outcome.out, R"(policy   "T_TRAILING_NL=value\n")");
    EXPECT_FALSE(contains(outcome.out, "  2. "));
    // Only the log tells what came before.
    EXPECT_EQ(bool(contains(outcome.out, "assumed:")), file.path().extension() != ".jsonl");
    ++files;
  }
  EXPECT_EQ(files, 7U);
}

TEST(ExplainCommand, EvalGivesTheSameExplanation) {
  REQUIRE_SHARED_DATA();
  const std::string policy = probe_policy();
  const std::string log = shared_path("probe/denied-exec.jsonl");
  const auto after_verdict = [&](const char* command) {
    const std::string text = run_verbatim({command, "-", log}, policy).out;
    return text.substr(text.find("ExecProcessRequest: denied"));
  };
  EXPECT_EQ(after_verdict("eval"), after_verdict("explain"));

  const Json explained = json_lines(run_verbatim({"explain", "-", log, "--json"}, policy)).at(0);
  const Json evaluated = json_lines(run_verbatim({"eval", "-", log, "--json"}, policy)).at(2);
  EXPECT_EQ(explained.at("causes").dump(), evaluated.at("causes").dump());
  EXPECT_EQ(explained.at("kind").string(), "ExecProcessRequest");
  const Json& cause = explained.at("causes").array().at(0);
  EXPECT_EQ(cause.at("field").string(), "process.Env[5]");
  EXPECT_EQ(cause.at("request").string(), "T_TRAILING_NL=value");
  EXPECT_EQ(cause.at("policy").string(), "T_TRAILING_NL=value\n");
}

TEST(ExplainCommand, TheExitCodeTellsWhetherTheDenialWasReproduced) {
  const std::string log = read_file(source_path("examples/requests.jsonl"));
  EXPECT_EQ(explain_example(log).exit_code, 0);
  EXPECT_EQ(explain_example(read_file(source_path("examples/trimmed-request.jsonl"))).exit_code, 1);

  const std::string body = Json::parse(log.substr(0, log.find('\n'))).at("request").dump();
  EXPECT_EQ(explain_example(body).exit_code, 0);
  const Outcome other =
      explain_example("CreateContainerRequest is blocked by policy: input = " + body);
  EXPECT_EQ(other.exit_code, 3);
  EXPECT_CONTAINS(other.err, "the guest had another policy or state");

  const Outcome bare = explain_example("CreateContainerRequest is blocked by policy: ");
  EXPECT_EQ(bare.exit_code, 3);
  EXPECT_CONTAINS(bare.err, "does not show enough of its CreateContainerRequest");
  EXPECT_EQ(explain_example("SetPolicyRequest is blocked by policy: ").exit_code, 1);
}

TEST(ExplainCommand, AWrongItemIsNotAlsoAMissingOne) {
  const Outcome outcome =
      explain_example(read_file(source_path("examples/trimmed-request.jsonl")), {"--json"});
  EXPECT_EQ(json_lines(outcome).at(0).at("causes").array().size(), 5U);
}

TEST(ExplainCommand, ShowsARetriedDenialOnceToPeople) {
  const std::string event = "Warning Failed \"SetPolicyRequest is blocked by policy: \"\n";
  const std::string text = explain_example(event + event).out;
  EXPECT_EQ(text.find("SetPolicyRequest: denied"), text.rfind("SetPolicyRequest: denied"));
  EXPECT_EQ(json_lines(explain_example(event + event, {"--json"})).size(), 2U);
}

TEST(ExplainCommand, RefusesBadInputWithItsPlace) {
  for (const auto& [denial, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "standard input: there is no text"},
           {"Back-off pulling image", "standard input: expected a message with"},
           {"\nExecProcessRequest is blocked by policy: input = {\"a\": ",
            "line 2: the message is cut"},
           {"{\"OCI\": {", "standard input: line 1, column"},
           {"{\"container_id\": \"a\"}", "name it with --kind"}}) {
    const Outcome outcome = explain_example(denial);
    EXPECT_EQ(outcome.exit_code, 2) << denial;
    EXPECT_EQ(outcome.out, "");
    EXPECT_CONTAINS(outcome.err, message);
  }
  EXPECT_EQ(explain_example("{}", {"--kind", "SetPolicyRequest"}).exit_code, 1);
  EXPECT_EQ(explain_example("{}", {"--kind", "a.b"}).exit_code, 2);
  const Outcome swapped = run_verbatim({"explain", "-", source_path("examples/pod.yaml")},
                                       "SetPolicyRequest is blocked by policy: ");
  EXPECT_CONTAINS(swapped.err, "the policy (SRC) comes first");
}

TEST(ExplainCommand, NamesTheDisagreementBehindEachErrorOfTheRealStack) {
  REQUIRE_SHARED_DATA();
  const std::pair<std::string, const char*> pods[] = {
      {"args-composed-two", "join them in a shell"},
      {"env-composed-pod-name", "join them in a shell"},
      {"oci-version", "OCI.Version"},
      {"privileged", "privileged_caps in genpolicy's settings"},
      {"restricted", "use an httpGet or tcpSocket probe"},
      {"working-dir", "remove workingDir"}};
  for (const auto& [name, advice] : pods) {
    const std::string folder = shared_path("stack/" + name);
    const Outcome outcome = run_verbatim({"explain", folder + "/pod.yaml", folder + "/error.txt"});
    EXPECT_EQ(outcome.exit_code, 1) << name << outcome.err;
    EXPECT_CONTAINS(outcome.out, advice);
  }
}

TEST(ExplainCommand, UnderAPolicyThatPrintsNothingItShowsTheRuleAndNamesNoCause) {
  const TemporaryFolder folder;
  const std::string policy = folder.write("policy.rego", R"(package agent_policy
paths := ["/run/a", "/run/b"]
CopyFileRequest if input.path in paths
)");
  const Outcome outcome =
      run_verbatim({"explain", policy, "-"}, "\"CopyFileRequest is blocked by policy: \"");
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_CONTAINS(outcome.out, "no cause can be named");
  EXPECT_CONTAINS(outcome.out, "the rule at line 3 asks: input.path in paths");
  EXPECT_CONTAINS(outcome.out, R"(paths is ["/run/a","/run/b"])");

  const Outcome other = run_verbatim(
      {"explain", policy, "-"}, "CopyFileRequest is blocked by policy: image.rego:9: no init-data");
  EXPECT_EQ(other.exit_code, 3);
  EXPECT_CONTAINS(other.out, "the guest says: image.rego:9: no init-data");
  EXPECT_CONTAINS(other.out, "another policy than this one printed that");
}

}  // namespace
}  // namespace verbatim::testing
