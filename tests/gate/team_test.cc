// A gate in daily use: changes side by side, releases, rollouts and pull requests.

#include <fmt/core.h>

#include <filesystem>
#include <list>

#include "base/file.h"
#include "base/text.h"
#include "gate/inbox.h"
#include "gate/notes.h"
#include "tests/gate/world.h"

namespace verbatim::testing {
namespace {

namespace fs = std::filesystem;
using Independent = GateTest;
using Release = GateTest;
using Check = GateTest;

TEST_F(Independent, TenPeopleProposeAndAreAcceptedAtOnce) {
  REQUIRE_ROOT();
  const std::string program = build_path("bin/verbatim");
  std::list<StandInServer> servers;
  std::vector<Words> commands;
  for (int i = 0; i < 10; ++i) {
    const std::string person = fmt::format("person-{}", i);
    git({"config", "--add", "verbatim.executor", person});
    const std::string& url = servers.emplace_back(gate_, 0, person).url();
    ASSERT_EQ(run_verbatim({"gate", "clone", url, path(person), "--pin", root_}).exit_code, 0);
    commands.push_back({program, "gate", "propose", path(person), fmt::format("web-{}", i),
                        write(person + ".toml", document(person)), "--json"});
  }
  const std::vector<Outcome> proposed = at_once(commands);
  for (size_t i = 0; i < commands.size(); ++i) {
    const Json proposal = json_of(proposed[i]);
    EXPECT_EQ(proposal.at("proposer").string(), fmt::format("person-{}", i));
    ASSERT_EQ(approve(proposal.at("id").string()).exit_code, 0);
    commands[i] = {program, "gate", "accept", commands[i][3], proposal.at("id").string()};
  }
  for (const Outcome& outcome : at_once(commands)) {
    EXPECT_TRUE(outcome.out.starts_with("ACCEPTED")) << outcome.out << outcome.err;
  }
  EXPECT_EQ(exported().size(), 10);
}

TEST_F(Independent, AnotherWorkloadLeavesAProposalAsItWas) {
  accepted("web", document());
  const std::string id = approved("web", document("a"));
  const std::string text = review(id);
  accepted("api", document());
  EXPECT_EQ(review(id), text);
  EXPECT_CONTAINS(run("review", {id}).out,
                  "whatever becomes of web, the same STAYS TRUSTED as api");
  EXPECT_EQ(propose("web", document("a")), id);
  EXPECT_EQ(accept(id), "ACCEPTED");
}

TEST_F(Independent, OtherApproversOrAnUndoneChangeMakeItStale) {
  accepted("web", document());
  const std::string overtaken = approved("web", document("a"));
  accepted("web", document("b"));
  accepted("web", document());
  EXPECT_TRUE(refused(run("accept", {overtaken}), "web has changed since it was proposed"));

  const std::string id = approved("api", document());
  settle({"--approvers", "-"}, signer("approver-1@example.com", "key-1"));
  EXPECT_TRUE(refused(run("accept", {id}), "approvers or its format have changed"));
}

// Whoever can write the files drops a revocation, and keeps what was accepted after it.
TEST_F(Independent, AHeadPinsTheOrderAndAnIdDoesNot) {
  accepted("web", document());
  const std::string id = approved("api", document("a"));
  settle({"web", "--revoke"});
  const std::string head = json_of(run("accept", {id, "--json"})).at("head").string();
  EXPECT_EQ(status("gate").at(0).at("head").string(), head);
  EXPECT_EQ(run("export", {"--pin", head}).exit_code, 0);
  EXPECT_TRUE(refused(run("export", {"--pin", id}), "a pin must be a head"));
  const std::string later = approved("db", document("b"));
  use_clone("clone");

  gate_ = path("gate");
  git({"update-ref", kMain, kMain + "~2"});
  ASSERT_EQ(accept(propose("api", document("a"))), "ACCEPTED");
  EXPECT_TRUE(refused(run("export", {"--pin", head}), "pin_mismatch"));
  EXPECT_EQ(accept(later), "PRECONDITION_FAILED");
  gate_ = path("clone");
  EXPECT_TRUE(refused(run("export"), "history_rewound"));
}

TEST_F(Release, IsOneReviewAndIsAcceptedWholeOrNotAtAll) {
  fs::create_directories(path("release/more"));
  write("release/a.yaml", pod("api", document("a")) + pod("db", document("b")));
  write("release/more/web.yaml", pod("web", document("c")));
  const std::string lost = propose_with({"shop", "--all", path("release")});
  EXPECT_CONTAINS(review(lost),
                  "\n  create shop.Pod.api\n  create shop.Pod.db\n  create shop.Pod.web\n");
  ASSERT_EQ(approve(lost).exit_code, 0);
  accepted("shop.Pod.db", document("b"));
  EXPECT_EQ(accept(lost), "PRECONDITION_FAILED");
  EXPECT_EQ(exported().size(), 1);

  settle({"shop", "--all", path("release")});
  EXPECT_EQ(status("transition").at(1).at("changes").array().size(), 2);
  EXPECT_EQ(exported(), (Words{"shop.Pod.api " + host_data_of(document("a")),
                               "shop.Pod.db " + host_data_of(document("b")),
                               "shop.Pod.web " + host_data_of(document("c"))}));
  EXPECT_TRUE(refused(run("propose", {"shop", "--all", path("release")}), "no_change"));
}

TEST_F(Release, IsRefusedWholeForOneBadPart) {
  fs::create_directory(path("release"));
  write("release/a.yaml", pod("api", document()));
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {pod("api", document("a")), "a.yaml"},
           {pod("web", replaced(document(), "\n", "\r\n")), "CRLF"},
           {pod("web", "not TOML"), "b.yaml"},
           {pod("web", document()) + "kind: [", "b.yaml"}}) {
    write("release/b.yaml", text);
    EXPECT_TRUE(refused(run("propose", {"--all", path("release")}), cause, 2));
  }
  EXPECT_TRUE(refused(run("propose", {"--all", "-"}, document()), "it has no name", 2));
  std::string many;
  for (size_t i = 0; i <= gate::kMaxChanges; ++i) many += pod(fmt::format("web-{}", i), document());
  EXPECT_TRUE(refused(run("propose", {"--all", "-"}, many), "may have 500 changes", 2));
  EXPECT_TRUE(status("proposal").empty());
}

class Rollout : public GateTest {
 protected:
  // The suffixes of the documents that are trusted.
  std::string trusted() const {
    std::string found;
    for (const std::string& line : exported()) {
      for (const std::string suffix : {"1", "2", "3"}) {
        if (line.ends_with(host_data_of(document(suffix)))) found += suffix;
      }
    }
    return found;
  }

  static std::string in_hours(int hours) {
    return verifier::format_time(verifier::current_time() + std::chrono::hours(hours));
  }
};

TEST_F(Rollout, TheOldDigestHoldsUntilTheSignedTime) {
  accepted("web", document("1"));
  const std::string until = in_hours(2);
  EXPECT_CONTAINS(review(settle({"web", "-", "--keep-old-until", until}, document("2"))),
                  "STAYS TRUSTED until " + until);
  const Words old = simulate("old", document("1"));
  const std::vector<Json> both = status("workload", Words{"--evidence"} + old);
  ASSERT_EQ(both.size(), 2);
  EXPECT_EQ(both[0].at("until").string(), until);
  EXPECT_TRUE(both[0].at("old").boolean() && both[0].at("running").boolean());
  EXPECT_FALSE(both[1].at("old").boolean() || both[1].at("running").boolean());

  const Words verify = Words{"verify", "--gate", gate_} + old;
  EXPECT_EQ(run_verbatim(verify + Words{"--at", in_hours(1)}).exit_code, 0);
  EXPECT_TRUE(refused(run_verbatim(verify + Words{"--at", until}), "whose time ended at " + until));
  EXPECT_TRUE(refused(run("propose", {"web", "-", "--keep-old-until", in_hours(-1)}, document("3")),
                      "has passed", 2));

  EXPECT_TRUE(refused(run("propose", {"web", "-", "--keep-old"}, document("2")), "no_change"));
  const std::string later = in_hours(4);
  const std::string id = propose_with({"web", "-", "--keep-old-until", later}, document("2"));
  EXPECT_CONTAINS(review(id), "\n- it was trusted until " + until +
                                  "\n+ this old digest STAYS TRUSTED until " + later);
  gate::Gate gate(gate_);
  EXPECT_CONTAINS(notes_on(find_open_proposal(gate, id), gate, verifier::parse_time(until)).at(0),
                  "TRUSTS AGAIN");
  ASSERT_EQ(approve(id).exit_code, 0);
  ASSERT_EQ(accept(id), "ACCEPTED");
  EXPECT_EQ(run_verbatim(verify + Words{"--at", until}).exit_code, 0);
}

TEST_F(Rollout, OfAReleaseIsPostponedAndRetiredAsOne) {
  const auto release = [](const std::string& suffix, const std::string& other = "") {
    return pod("api", document(suffix)) + pod("web", document(suffix)) + pod("db", document(other));
  };
  const auto names_in = [&](const std::string& id) {
    return status("transition").back().at("id").string() == id
               ? status("transition").back().at("changes").array().size()
               : 0;
  };
  settle({"--all", "-"}, release("1"));
  settle({"--all", "-", "--keep-old-until", in_hours(1)}, release("2"));
  EXPECT_EQ(names_in(settle({"--all", "-", "--keep-old-until", in_hours(2)}, release("2"))), 2);
  EXPECT_EQ(names_in(settle({"--all", "-", "--keep-old-until", in_hours(3)}, release("2", "x"))),
            1);
  EXPECT_TRUE(refused(run("propose", {"--all", "-", "--retire"}, release("1", "x")),
                      "not the current document of Pod.api"));
  EXPECT_EQ(names_in(settle({"--all", "-", "--retire"}, release("2", "x"))), 3);
  EXPECT_EQ(exported().size(), 3);
}

TEST_F(Rollout, EachChangeSaysWhichOldDigestsStay) {
  accepted("web", document("1"));
  EXPECT_TRUE(refused(run("propose", {"web", "--retire"}), "has no old digest"));
  settle({"web", "-", "--keep-old"}, document("2"));
  settle({"web", "-", "--keep-old"}, document("3"));
  EXPECT_EQ(trusted(), "123");
  settle({"web", "-", "--keep-old"}, document("1"));
  EXPECT_EQ(trusted(), "231");
  settle({"web", "--retire"});
  EXPECT_EQ(trusted(), "1");
  settle({"web", "-", "--keep-old"}, document("2"));
  accepted("web", document("3"));
  EXPECT_EQ(trusted(), "3");
  settle({"web", "-", "--keep-old"}, document("2"));
  settle({"web", "--revoke"});
  EXPECT_EQ(trusted(), "");
}

TEST_F(Rollout, ARequestCannotKeepWhatIsNotTrusted) {
  accepted("api", document("3"));
  accepted("web", document("1"));
  gate::Gate gate(gate_);
  gate::Proposal proposal = {gate::parse_request(files_at(kMain)["request.json"])};
  proposal.request.predecessor = gate.state().head();
  gate::Change& change = proposal.request.changes[0];
  change = {gate::Operation::kChange, "web", change.to, host_data_of(document("2"))};
  const gate::Kept own = {change.from};
  for (const std::vector<gate::Kept>& kept :
       {std::vector<gate::Kept>{{host_data_of(document("3"))}}, {{change.to}}, {own, own}}) {
    change.kept = kept;
    EXPECT_EQ(refusal([&] { check_follows(proposal, gate.state()); }).reason(), "wrong_kept");
  }
}

TEST_F(Check, SaysOfEachWorkloadWhetherItIsApproved) {
  accepted("web", document());
  settle({"web", "-", "--keep-old"}, document("a"));
  const std::string id = approved("api", document("b"));
  const std::string plain = "---\napiVersion: v1\nkind: Pod\nmetadata: {name: plain}\n";
  const std::string good = pod("new", document("a")) + pod("old", document());
  const Outcome outcome =
      run("check", {"-"}, good + pod("api", document("b")) + pod("db", document("c")));
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(outcome.out,
            "Pod/new: approved as web\nPod/old: approved as web (old, until it is retired)\n"
            "Pod/api: NOT approved yet; the proposal " +
                id + " has it\nPod/db: NOT approved\n");
  const Json first = json_of(run("check", {"-", "--json"}, document("a")));
  EXPECT_EQ(first.at("name").string(), "web");
  EXPECT_TRUE(first.at("approved").boolean());
  EXPECT_EQ(run("check", {"-"}, good).exit_code, 0);
  EXPECT_TRUE(
      refused(run("check", {"-"}, good + plain), "Pod/plain: NOT approved: it has no init-data"));
  EXPECT_TRUE(refused(run("check", {"-", "--allow-unmeasured"}, good + plain), "Pod/plain", 0));
  EXPECT_EQ(run("check", {"-"}, plain).exit_code, 1);
  const std::string custom =
      "---\napiVersion: a.org/v1\nkind: Worker\npodSpec: {containers: [{}]}\n";
  EXPECT_TRUE(refused(run("check", {"-"}, good + custom), "Worker/: NOT approved"));
  EXPECT_TRUE(refused(run("check", {"-", "--allow-unmeasured"}, plain), "Pod/plain", 0));
  EXPECT_EQ(run("check", {"-"}, good + pod("bad", "not TOML")).exit_code, 2);
}

// `gh` is a MOCK, which logs its arguments and keeps the comment.
TEST_F(Check, TheRecipeBlocksAPullRequestUntilItIsAccepted) {
  SKIP_UNLESS(has_program("jq"), "jq");
  use_clone("clone");
  fs::create_directory(path("mock"));
  fs::permissions(write("mock/gh", fmt::format("#!/bin/sh\necho \"$*\" >> '{}'; cat > '{}'\n",
                                               path("calls"), path("comment"))),
                  fs::perms::owner_all);
  fs::create_directory(path("deploy"));
  const auto script = [&](const Words& words) {
    return run_program(
        Words{"env",
              fmt::format("PATH={}:{}:{}", path("mock"), build_path("bin"), std::getenv("PATH")),
              "bash", source_path("examples/pull-request/check.sh"), gate_, "12"} +
        words);
  };
  const auto push = [&](const std::string& suffix) {
    write("deploy/pods.yaml", pod("web", document(suffix)) + pod("api", document("```")));
    return script({path("deploy")});
  };
  ASSERT_EQ(push("first").exit_code, 1);
  ASSERT_EQ(push("second").exit_code, 1);
  const std::vector<Json> waiting = status("proposal");
  ASSERT_EQ(waiting.size(), 1) << "the first push's proposal must be withdrawn";
  const std::string id = waiting[0].at("id").string();
  EXPECT_CONTAINS(read_file(path("comment")), "````diff\n" + review(id) + "````\n");
  EXPECT_TRUE(read_file(path("calls")).starts_with("pr comment 12 "));

  ASSERT_EQ(approve(id).exit_code, 0);
  EXPECT_EQ(push("second").exit_code, 1);
  ASSERT_EQ(accept(id), "ACCEPTED");
  EXPECT_EQ(push("second").exit_code, 0);
  EXPECT_EQ(push("third").exit_code, 1);
  ASSERT_EQ(status("proposal").size(), 1);
  EXPECT_EQ(script({"--closed"}).exit_code, 0);
  EXPECT_TRUE(status("proposal").empty());
  fs::create_symlink(path("key-1"), path("deploy/key.yaml"));
  EXPECT_TRUE(refused(push("second"), "symbolic link", 2));
}

}  // namespace
}  // namespace verbatim::testing
