// Criteria 6 and 7 of OpenKubes' ADR-Platform-035: a change is accepted once, and whole, in spite
// of races, replays and kills.

#include <fmt/core.h>

#include <csignal>
#include <filesystem>
#include <map>
#include <set>

#include "tests/gate/world.h"

namespace verbatim::testing {
namespace {

namespace fs = std::filesystem;
using gate::Files;

class AcceptOnce : public GateTest {
 protected:
  // Starts an accept of each id in its folder at once, and counts the outcomes.
  static std::map<std::string, int> race(const Words& folders, const Words& ids) {
    std::vector<Words> commands(ids.size());
    for (size_t i = 0; i < ids.size(); ++i) {
      commands[i] = {build_path("bin/verbatim"), "gate", "accept", folders[i], ids[i]};
    }
    std::map<std::string, int> counts;
    for (const Outcome& outcome : at_once(commands)) {
      ++counts[outcome.out.substr(0, outcome.out.find(':')) + outcome.err];
    }
    return counts;
  }

  // One proposal of each operation that format 2 adds. All are approved, and none depends on
  // another.
  Words approved_new_operations() const {
    const std::string guest = R"({"measurement": ")" + std::string(96, 'a') + "\"}";
    accepted("rolling", document());
    accepted("retiring", document());
    settle({"retiring", "-", "--keep-old"}, document("a"));
    Words ids = {
        propose_with({"--all", "-"}, pod("one", document("1")) + pod("two", document("2"))),
        propose_with({"rolling", "-", "--keep-old"}, document("b")),
        propose_with({"retiring", "--retire"}), propose("guest", guest)};
    for (const std::string& id : ids) EXPECT_EQ(approve(id).exit_code, 0);
    return ids;
  }

  // What the authority trusts, by name and digest.
  std::string trusted() const {
    const gate::Gate gate(path("gate"));
    std::string text;
    for (const gate::Revision* revision : gate.state().trusted_at(verifier::current_time())) {
      text += fmt::format("{} {} {}\n", revision->name, revision->content, revision->is_old);
    }
    return text;
  }

  void kill_at_every_step(const std::string& id);
};

TEST_F(AcceptOnce, 06_OfTransitionsFromOnePredecessorOneWins) {
  const std::string first = approved("web", document("a"));
  const std::string second = approved("web", document("b"));
  ASSERT_EQ(accept(first), "ACCEPTED");
  const std::string before = git({"for-each-ref"}).out;
  EXPECT_EQ(accept(second), "PRECONDITION_FAILED");
  EXPECT_EQ(git({"for-each-ref"}).out, before);
}

TEST_F(AcceptOnce, 06_EightRacingAcceptsHaveOneWinner) {
  const std::string authority = gate_;
  Words clones;
  for (int i = 0; i < 8; ++i) {
    use_clone(fmt::format("clone-{}", i));
    clones.push_back(std::exchange(gate_, authority));
  }
  using Counts = std::map<std::string, int>;
  size_t accepted = 0;
  for (const Words& folders : {Words(8, authority), clones}) {
    Words ids(8);
    for (size_t i = 0; i < ids.size(); ++i) {
      ids[i] = approved("web", document(fmt::format("{}-{}", accepted, i)));
    }
    EXPECT_EQ(race(folders, ids), (Counts{{"ACCEPTED", 1}, {"PRECONDITION_FAILED", 7}}));
    EXPECT_EQ(status("transition").size(), ++accepted);
    EXPECT_EQ(race(folders, Words(8, approved("web", document(std::to_string(accepted))))),
              (Counts{{"ACCEPTED", 1}, {"ALREADY_ACCEPTED", 7}}));
    EXPECT_EQ(status("transition").size(), ++accepted);
  }
}

TEST_F(AcceptOnce, 06_RivalsOfAnyOperationHaveOneWinner) {
  accepted("Pod.web", document());
  settle({"Pod.web", "-", "--keep-old"}, document("a"));
  const Words ids = {
      propose_with({"Pod.web", "--retire"}), propose_with({"Pod.web", "--revoke"}),
      propose_with({"Pod.web", "-", "--keep-old"}, document("b")),
      propose_with({"--all", "-"}, pod("api", document()) + pod("web", document("c")))};
  for (const std::string& id : ids) ASSERT_EQ(approve(id).exit_code, 0);
  EXPECT_EQ(race(Words(4, gate_), ids),
            (std::map<std::string, int>{{"ACCEPTED", 1}, {"PRECONDITION_FAILED", 3}}));
}

TEST_F(AcceptOnce, 07_EachNewOperationIsAcceptedOnceInARace) {
  const Words ids = approved_new_operations();
  using Counts = std::map<std::string, int>;
  EXPECT_EQ(race(Words(8, gate_), ids + ids), (Counts{{"ACCEPTED", 4}, {"ALREADY_ACCEPTED", 4}}));
  EXPECT_EQ(race(Words(4, gate_), ids), (Counts{{"ALREADY_ACCEPTED", 4}}));
  EXPECT_EQ(status("transition").size(), 7);
}

// Whoever can write the files adds an accepted commit again, once the state before it is back.
TEST_F(AcceptOnce, 07_AnApprovalIsUsedOnceEvenIfTheOldStateReturns) {
  accepted("web", document());
  Files files = files_at(kMain);
  settle({"web", "--revoke"});
  gate::Gate gate(gate_);
  const gate::Request request = gate::parse_request(files["request.json"]);
  files["acceptance.json"] = text_of(gate::Acceptance{verifier::current_time(), gate::new_nonce(),
                                                      gate.state().head_after(request)},
                                     request);
  git({"update-ref", kMain,
       gate.repository().write_commit(files, gate.state().commit(), message_of(request))});
  EXPECT_TRUE(refused(run("export"), "web has changed since it was proposed"));
}

TEST_F(AcceptOnce, 07_AReplayIsAlreadyAccepted) {
  const std::string id = accepted("web", document());
  EXPECT_EQ(accept(id), "ALREADY_ACCEPTED");
  accepted("web", document("a"));
  EXPECT_EQ(accept(id), "ALREADY_ACCEPTED");
  EXPECT_EQ(exported(), Words{"web " + host_data_of(document("a"))});
}

// Accept changes nothing except through the programs that it runs, so those are its steps.
void AcceptOnce::kill_at_every_step(const std::string& id) {
  const Words killable = with_wrapped_programs(
      "step=$(($(cat \"$COUNT\") + 1)); echo $step > \"$COUNT\"\n"
      "\"$real\" \"$@\"; code=$?\n"
      "[ $step = \"$LAST\" ] && kill -KILL $PPID\n"
      "exit $code\n");
  const std::string before = trusted();
  const size_t length = gate::Gate(path("gate")).state().history.size();
  // The checkpoints too, so that each attempt takes the same steps.
  const std::set<std::string> folders = {path("gate"), gate_, path("cache")};
  for (const std::string& folder : folders) {
    fs::remove_all(folder + ".saved");
    fs::rename(folder, folder + ".saved");
  }
  std::map<size_t, int> kills;  // By the transitions that they added.
  std::set<std::string> results;
  for (int last = 1;; ++last) {
    for (const std::string& folder : folders) {
      fs::remove_all(folder);
      fs::copy(folder + ".saved", folder, fs::copy_options::recursive);
    }
    const Outcome outcome =
        run_program(Words{"env", "COUNT=" + write("count", "0"), fmt::format("LAST={}", last)} +
                    killable + Words{"gate", "accept", gate_, id});
    if (outcome.exit_code == 0) break;
    ASSERT_EQ(outcome.exit_code, 128 + SIGKILL) << outcome.err;
    const size_t added = gate::Gate(path("gate")).state().history.size() - length;
    ++kills[added];
    results.insert(trusted());
    EXPECT_EQ(accept(id), added == 0 ? "ACCEPTED" : "ALREADY_ACCEPTED") << "step " << last;
    EXPECT_EQ(gate::Gate(path("gate")).state().history.size(), length + 1) << "step " << last;
  }
  EXPECT_EQ(results, (std::set{before, trusted()})) << "a kill left part of a change";
  EXPECT_GT(kills[0], 10);
  EXPECT_GT(kills[1], 0);
  fmt::print("killed {} times before the ref moved, and {} times after\n", kills[0], kills[1]);
}

TEST_F(AcceptOnce, 07_AKillAtAnyStepLosesNothing) {
  kill_at_every_step(approved("web", document()));
}

TEST_F(AcceptOnce, 07_AKillAtAnyStepLosesNothingWithARemote) {
  use_clone("clone");
  kill_at_every_step(approved("web", document()));
}

TEST_F(AcceptOnce, 07_AKillAtAnyStepOfANewOperationLosesNothing) {
  for (const std::string& id : approved_new_operations()) kill_at_every_step(id);
}

TEST_F(AcceptOnce, 07_AKillAtAnyStepOfAnUpgradeLosesNothing) {
  fs::remove_all(gate_);
  use_new_gate("gate", signer("approver", "key-1"), 1, "1");
  accepted("web", document());
  const std::string id = propose_with({"--upgrade"});
  ASSERT_EQ(approve(id).exit_code, 0);
  kill_at_every_step(id);
}

TEST_F(AcceptOnce, 07_ALockThatAKilledGitLeftIsNamed) {
  const std::string id = approved("web", document());
  const std::string lock = write("gate/refs/heads/main.lock", "");
  const Outcome outcome = run("accept", {id});
  EXPECT_TRUE(refused(outcome, "INDETERMINATE", 3));
  EXPECT_CONTAINS(outcome.out, "main.lock");
  fs::remove(lock);
  EXPECT_EQ(accept(id), "ACCEPTED");
}

TEST_F(AcceptOnce, 07_ALostAnswerIsIndeterminateUntilTheRefIsRead) {
  use_clone("clone");
  const Words lossy = with_wrapped_programs(
      "case \" $* \" in\n"
      "  *' push '*) \"$real\" \"$@\" > /dev/null 2>&1; touch \"$CUT\"; exit 128 ;;\n"
      "  *' fetch '*) [ -f \"$CUT\" ] && exit 128 ;;\n"
      "esac\n"
      "exec \"$real\" \"$@\"\n");
  const auto accept_lossily = [&](const std::string& id, const std::string& cut) {
    return run_program(Words{"env", "CUT=" + cut} + lossy + Words{"gate", "accept", gate_, id});
  };
  const std::string id = approved("web", document());
  EXPECT_TRUE(refused(accept_lossily(id, path("cut")), "INDETERMINATE", 3));
  EXPECT_TRUE(refused(accept_lossily(id, path("cut")), "INDETERMINATE", 3));
  EXPECT_EQ(accept(id), "ALREADY_ACCEPTED");
  // Where only the answer is lost, accept reads the ref by itself.
  EXPECT_EQ(accept_lossily(approved("web", document("a")), path("gate")).out,
            "ACCEPTED: change web\n");
}

}  // namespace
}  // namespace verbatim::testing
