// Gates of format 1. Never make the stored histories again: they stand for those that users have.

#include <cstdlib>

#include "base/file.h"
#include "tests/gate/world.h"

namespace verbatim::testing {
namespace {

class Format1 : public GateTest {
 protected:
  void restore(const std::string& history, const std::string& pin) {
    gate_ = path("old");
    ASSERT_EQ(git({"init", "--bare"}).exit_code, 0);
    ASSERT_EQ(run_program({"git", "--git-dir=" + gate_, "fast-import"},
                          read_file(source_path("tests/gate/" + history)))
                  .exit_code,
              0);
    git({"config", "verbatim.pin", pin});
  }
};

TEST_F(Format1, AStoredHistoryStillReplays) {
  restore("format-1.history", "765b0110d757ce948048068d2556caec02416b456fca4fc58c94b2d62bfa4344");
  const std::vector<Json> transitions = status("transition");
  ASSERT_EQ(transitions.size(), 5);
  for (const Json& transition : transitions) {
    EXPECT_EQ(run("export", {"--pin", transition.at("id").string()}).exit_code, 0);
    EXPECT_TRUE(review(transition.at("id").string()).starts_with("Review: "));
  }
  EXPECT_EQ(exported(),
            Words{"web c2d9f12884812d609fffc5ae527195adce05b66d8c8d7d333366d5fbf01637aa"});
}

// Version 0.1.0 made it, with two approved proposals that do not expire before the year 2999.
TEST_F(Format1, AStoredApprovalIsStillAccepted) {
  restore("format-1-waiting.history",
          "78fd9045d44152dd0cce7482f35e7b9fe27e0dc34b48100c570f93e45e5f8556");
  std::vector<Json> waiting = status("proposal");
  ASSERT_EQ(waiting.size(), 2);
  EXPECT_EQ(waiting[1].at("approved_by").dump(), R"(["approver-1@example.com"])");
  EXPECT_EQ(accept(waiting[0].at("id").string()), "ACCEPTED");
  // That is what its approver signed: in format 1, any transition makes it stale.
  EXPECT_EQ(accept(waiting[1].at("id").string()), "PRECONDITION_FAILED");
}

TEST_F(Format1, StaysAsItIsUntilItsApproversUpgradeIt) {
  use_new_gate("old", signer("approver", "key-1"), 1, "1");
  use_clone("clone");
  const std::string first = accepted("web", document());
  const std::string guest =
      write("guest.json", R"({"measurement": ")" + std::string(96, 'a') + "\"}");
  const std::string two = write("two.yaml", pod("a", document()) + pod("b", document()));
  const std::vector<Words> newer = {
      {"web", write("new.toml", document("a")), "--keep-old"}, {"kata", guest}, {"--all", two}};
  for (const Words& words : newer) EXPECT_TRUE(refused(run("propose", words), "--upgrade"));
  const std::string stale = approved("api", document());
  const std::string upgrade = propose_with({"--upgrade"});
  EXPECT_EQ(accept(upgrade), "NOT_APPROVED");
  EXPECT_EQ(status("gate").at(0).at("format").dump(), "1");
  const std::string commit = status("gate").at(0).at("commit").string();

  ASSERT_EQ(approve(upgrade).exit_code, 0);
  ASSERT_EQ(accept(upgrade), "ACCEPTED");
  EXPECT_EQ(status("gate").at(0).at("root").string(), root_);
  EXPECT_EQ(status("transition", {"--pin", first}).at(0).at("commit").string(), commit);
  EXPECT_EQ(exported(), Words{"web " + host_data_of(document())});
  EXPECT_EQ(accept(stale), "PRECONDITION_FAILED");
  EXPECT_TRUE(refused(run("propose", {"--upgrade"}), "no_change"));
  for (const Words& words : newer) settle(words);
  EXPECT_EQ(exported().size(), 4);
}

TEST_F(Format1, TheReleasedProgramWorksBesideThisOneUntilTheUpgrade) {
  const char* released = std::getenv("VERBATIM_RELEASED");
  if (released == nullptr)
    GTEST_SKIP()
        << "skipped: no registry has version 0.1.0; set VERBATIM_RELEASED to its `verbatim`";
  const auto old = [&](const Words& words) { return run_program(Words{released, "gate"} + words); };
  EXPECT_TRUE(refused(old({"export", gate_}), "it has format 2, and this release reads 1"));

  root_ = json_of(old({"init", gate_ = path("old"), "--approvers", path("approvers"), "--json"}))
              .at("root")
              .string();
  accepted("web", document());
  const std::string id =
      json_of(old({"propose", gate_, "web", write("new.toml", document("a")), "--json"}))
          .at("id")
          .string();
  const std::string digest =
      json_of(old({"review", gate_, id, "--json"})).at("review_digest").string();
  ASSERT_EQ(
      old({"approve", gate_, id, "--key", path("key-2"), "--review-digest", digest}).exit_code, 0);
  ASSERT_EQ(accept(id), "ACCEPTED");
  EXPECT_EQ(json_of(old({"export", gate_, "--json"})).at("host_data").string(),
            host_data_of(document("a")));

  settle({"--upgrade"});
  EXPECT_TRUE(refused(old({"export", gate_}), "it has format 2, and this release reads 1"));
}

}  // namespace
}  // namespace verbatim::testing
