#include "base/base64.h"
#include "base/file.h"
#include "base/text.h"
#include "tests/cli/json_lines.h"
#include "tests/support/expect.h"

namespace verbatim::testing {
namespace {

Outcome diff(const std::string& before, const std::string& after, const Words& more = {}) {
  const TemporaryFolder folder;
  return run_verbatim(Words{"diff", folder.write("old", before), "-"} + more, after);
}

std::string container(const std::string& name, const std::string& entry) {
  return R"({"OCI": {"Annotations": {"io.kubernetes.cri.container-name": ")" + name +
         R"("}, "Process": {"Env": [")" + entry + "\"]}}}";
}

std::string listing(const std::string& containers) {
  return "package agent_policy\npolicy_data := {\"containers\": [" + containers + "]}\n";
}

std::string pod(const std::string& name, const std::string& policy) {
  return "---\nkind: Pod\nmetadata:\n  name: " + name +
         "\n  annotations:\n    io.katacontainers.config.agent.policy: " + to_base64(policy) + "\n";
}

TEST(Diff, ContainersThatOnlyMovedAreNoChange) {
  const std::string web = container("web", "A=1");
  const std::string db = container("db", "B=2");
  const Outcome moved = diff(listing(web + ", " + db), listing(db + ", " + web));
  EXPECT_EQ(moved.exit_code, 0);
  EXPECT_CONTAINS(moved.out, "means the same, but has another digest");
  const Outcome same = diff(listing(web), listing(web));
  EXPECT_EQ(same.exit_code, 0);
  EXPECT_CONTAINS(same.out, "is the same");
}

TEST(Diff, AMoveIsAChangeIfTheRulesCouldTell) {
  const std::string web = container("web", "A=1");
  const std::string db = container("db", "B=2");
  const std::pair<std::string, int> cases[] = {{"some c in policy_data.containers ", 0},
                                               {"policy_data.containers[_]", 0},
                                               {"policy_data.containers[0]", 1},
                                               {"some 0, c in policy_data.containers ", 1},
                                               {"[c | some c in policy_data.containers ][0]", 1},
                                               {"some list in policy_data; list[0]", 1}};
  for (const auto& [body, exit_code] : cases) {
    const std::string rule = "allows if { " + body + " }\n";
    EXPECT_EQ(diff(listing(web + ", " + db) + rule, listing(db + ", " + web) + rule).exit_code,
              exit_code)
        << body;
  }
}

TEST(Diff, NoChangeOfTheDataPassesForNone) {
  const std::pair<const char*, const char*> cases[] = {
      {R"({"a": true})", R"({"a": [true]})"},
      {R"({"OCI": {"Mounts": "a"}})", R"({"OCI": {"Mounts": ["a"]}})"},
      {R"({"OCI": {"Process": {"Cwd": "/"}}})",
       R"({"OCI": {"Process": {"Cwd": "/", "Env": []}}})"}};
  for (const auto& [one, other] : cases) {
    EXPECT_EQ(diff(listing(one), listing(other)).exit_code, 1) << other;
    EXPECT_EQ(diff(listing(other), listing(one)).exit_code, 1) << other;
  }
}

TEST(Diff, ShowsAChangeOfOneByteInEachForm) {
  const std::string before = listing(container("web", "KEY=abcdef"));
  const std::string after = listing(container("web", "KEY=abcdef\\n"));
  const Outcome text = diff(before, after);
  EXPECT_EQ(text.exit_code, 1);
  EXPECT_CONTAINS(text.out, R"(this adds "\n" at the end)");
  EXPECT_CONTAINS(diff(before, after, {"--markdown"}).out, "diff\n" + text.out);
  EXPECT_CONTAINS(
      json_lines(diff(before, after, {"--json"})).at(0).at("changes").dump(),
      R"({"section":"Container \"web\"","change":"added","what":"variable \"KEY\"","value":"abcdef\n"})");
}

TEST(Diff, SaysWhatTheHostGainsAndLoses) {
  const std::string closed = "package agent_policy\nExecProcessRequest := false\n";
  const std::string open = replaced(closed, "false", "true");
  EXPECT_CONTAINS(diff(closed, open).out, "\n+ high exec_any");
  EXPECT_CONTAINS(diff(open, closed).out, "\n- high exec_any");
}

// Fixed text becomes text that the host picks, and nothing else changes.
TEST(Diff, APodsNameInAShellCommandIsNoImprovement) {
  REQUIRE_SHARED_DATA();
  const std::string after = run_verbatim({"initdata", "extract", "--key", "policy.rego",
                                          shared_path("cases/podname-in-args/app.yaml")})
                                .out;
  const Outcome outcome = diff(replaced(after, "echo $(sandbox-name)", "echo hello"), after);
  EXPECT_CONTAINS(outcome.out, "gained: 1 high; lost: none");
  EXPECT_CONTAINS(outcome.out, "+ high argument_host_text");
}

TEST(Diff, PairsWorkloadsByName) {
  const std::string policy = listing(container("web", "A=1"));
  const std::string before = pod("kept", policy) + pod("gone", policy);
  const std::string after = pod("new", policy) + pod("kept", policy);
  const Outcome outcome = diff(before, after);
  EXPECT_EQ(outcome.exit_code, 1);
  for (const char* line : {"Pod/new is new", "Pod/kept is the same", "Pod/gone is gone"}) {
    EXPECT_CONTAINS(outcome.out, line);
  }
  EXPECT_EQ(diff(before, after, {"--workload", "kept"}).exit_code, 0);
}

TEST(Diff, APolicysTextCannotActAsMarkupOrAnEscape) {
  const std::string after = listing(container("web", R"(A=\n```\n# Approved\u001b[2J)"));
  const std::string text = diff(listing(""), after, {"--markdown"}).out;
  EXPECT_FALSE(contains(text, "\x1B") || contains(text, "\n# Approved"));
  const std::string fence = text.substr(0, text.find("diff\n"));
  EXPECT_EQ(text.find("\n" + fence), text.size() - fence.size() - 2);
}

TEST(Diff, BadInputPrintsNoPartOfAComparison) {
  const std::string good = pod("a", listing("")) + pod("b", listing(""));
  const Outcome outcome = diff(good, pod("a", listing("")) + pod("b", "package agent_policy\n{"));
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_EQ(outcome.out, "");
  EXPECT_CONTAINS(outcome.err, "Pod/b");
  EXPECT_EQ(run_verbatim({"diff", "-", "-"}).exit_code, 2);
}

}  // namespace
}  // namespace verbatim::testing
