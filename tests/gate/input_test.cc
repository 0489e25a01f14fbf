// Who may approve, what may be proposed, and what a repository or a push may hold.

#include <fmt/core.h>

#include <filesystem>
#include <future>

#include "base/file.h"
#include "base/text.h"
#include "gate/authority/accept.h"
#include "gate/inbox.h"
#include "tests/gate/world.h"

namespace verbatim::testing {
namespace {

namespace fs = std::filesystem;
using gate::Files;
using Approvers = GateTest;
using Proposals = GateTest;
using History = GateTest;

TEST_F(Approvers, TheThresholdCountsPeopleAndNeverTheProposer) {
  use_new_gate("two",
               signer("approver-1", "key-1") + signer("approver-1", "key-2") +
                   signer("approver-2", "key-3") +
                   signer(gate::operating_system_user() + "@example.com", "agent"),
               2);
  const std::string id = approved("web", document());
  EXPECT_TRUE(refused(approve(id, "agent"), "self_approval"));
  ASSERT_EQ(approve(id, "key-2").exit_code, 0);
  EXPECT_EQ(accept(id), "NOT_APPROVED");
  ASSERT_EQ(approve(id, "key-3").exit_code, 0);
  ASSERT_EQ(accept(id), "ACCEPTED");

  edit(kMain, [](Files& files) {
    for (const std::string ending : {".json", ".sig", ".review"}) {
      files["approval-2" + ending] = files["approval-1" + ending];
    }
  });
  EXPECT_TRUE(refused(run("status"), "approves it twice"));
}

TEST_F(Approvers, OnlyThoseBeforeAChangeCanApproveIt) {
  const std::string id =
      json_of(run("propose", {"--approvers", "-", "--json"}, signer("new", "agent")))
          .at("id")
          .string();
  EXPECT_CONTAINS(review(id), "\n- approver-1@example.com: ssh-ed25519");
  EXPECT_CONTAINS(review(id), "\n+ new: ssh-ed25519 SHA256:");
  EXPECT_TRUE(refused(approve(id, "agent"), "not_an_approver"));
  ASSERT_EQ(approve(id).exit_code, 0);
  ASSERT_EQ(accept(id), "ACCEPTED");
  const std::string next = propose("web", document());
  EXPECT_TRUE(refused(approve(next), "not_an_approver"));
  EXPECT_EQ(approve(next, "agent").exit_code, 0);
}

TEST_F(Approvers, AnApprovalHoldsOnlyForItsPeriod) {
  const std::string id = approved("web", document());
  gate::Gate gate(gate_);
  const gate::Time now = verifier::current_time();
  EXPECT_EQ(gate::accept(gate, id, now + std::chrono::days(7)).ignored.at(0).reason(),
            "approval_expired");
  EXPECT_EQ(gate::accept(gate, id, now - std::chrono::days(1)).ignored.at(0).reason(),
            "approval_not_yet_valid");
  EXPECT_EQ(exported(), Words());
}

TEST_F(Approvers, NothingIsSignedWithoutAnAnswer) {
  const std::string id = propose("web", document());
  EXPECT_TRUE(refused(run("approve", {id, "--key", path("key-1")}, "yes\n"), "no terminal", 2));
  EXPECT_TRUE(refused(run("approve", {id, "--key", path("key-1"), "--review-digest", ""}),
                      "review_differs"));
  EXPECT_EQ(accept(id), "NOT_APPROVED");
}

TEST_F(Approvers, AnAgentCanHoldAKeyOfAnotherType) {
  ASSERT_EQ(
      run_program({"ssh-keygen", "-q", "-t", "ecdsa", "-N", "", "-f", path("held")}).exit_code, 0);
  use_new_gate("other", signer("approver namespaces=\"git,verbatim-gate\"", "held"), 1);
  const std::string id = propose("web", document());
  const Outcome outcome =
      run_program({"ssh-agent", "sh", "-c",
                   R"(ssh-add "$0" && rm "$0" && "$@"; code=$?; kill $SSH_AGENT_PID; exit $code)",
                   path("held"), build_path("bin/verbatim"), "gate", "approve", gate_, id, "--key",
                   path("held.pub"), "--review-digest", gate::sha256_of(review(id))});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_EQ(accept(id), "ACCEPTED");
}

TEST_F(Approvers, AFileThatBlursWhoCountsIsRefused) {
  const std::string one = signer("one", "key-1");
  gate_ = path("new");
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"# nobody\n", "0 approvers"},
           {one + signer("two", "key-1"), "line 2: this key is already listed"},
           {one + signer("One@example.com", "key-2"), "may be one"},
           {signer("*@example.com", "key-1"), "no identity"},
           {signer("one cert-authority", "key-1"), "the only option"},
           {signer("one namespaces=\"git\"", "key-1"), "the only option"},
           {signer("one namespaces=\"verbatim-gate\",cert-authority", "key-1"), "the only option"},
           {signer("one valid-before=\"20200101\"", "key-1"), "the only option"},
           {read_file(path("key-1.pub")), "the approver's name"},
           {replaced(one + signer("two", "key-2"), "\n", "\r"), "carriage return"},
           {"one ssh-ed25519 AAAAC3NzaC1lZDI1NTE5\n", "cannot use"}}) {
    EXPECT_TRUE(refused(run("init", {"--approvers", "-"}, text), cause, 2));
    EXPECT_FALSE(fs::exists(gate_));
  }
  EXPECT_TRUE(
      refused(run("init", {"--approvers", "-", "--threshold", "2"}, one), "threshold of 2", 2));
  EXPECT_EQ(
      run("init", {"--approvers", "-"}, "\xEF\xBB\xBF# Ours\r\n\r\n" + replaced(one, "\n", "\r\n"))
          .exit_code,
      0);
  EXPECT_TRUE(refused(run("init", {"--approvers", "-"}, one), "not empty", 2));
  EXPECT_EQ(status("approver").size(), 1);
}

TEST_F(Proposals, NotEvenARaceExceedsTheQuota) {
  const std::string first = propose("web", document());
  EXPECT_EQ(propose("web", document()), first);
  for (size_t i = 1; i < gate::kSlotsPerProposer - 3; ++i)
    propose(fmt::format("web-{}", i), document());
  std::vector<std::future<Outcome>> racers(6);
  for (size_t i = 0; i < racers.size(); ++i) {
    racers[i] = std::async(std::launch::async, [this, i] {
      return run("propose", {fmt::format("racer-{}", i), "-"}, document());
    });
  }
  int stored = 0;
  for (auto& racer : racers) {
    const Outcome outcome = racer.get();
    EXPECT_TRUE(outcome.exit_code == 0 || refused(outcome, "quota")) << outcome.err;
    stored += outcome.exit_code == 0 ? 1 : 0;
  }
  EXPECT_EQ(stored, 3);
  EXPECT_EQ(status("proposal").size(), gate::kSlotsPerProposer);

  EXPECT_EQ(run("withdraw", {first.substr(0, 8)}).exit_code, 0);
  EXPECT_TRUE(refused(run("review", {first}), "no proposal", 2));
  accepted("web", document("a"));
  propose("web", document("b"));  // Into the slot of the accepted one.
  EXPECT_EQ(gate::Repository(gate_).refs(gate::kProposalRefs).size(), gate::kSlotsPerProposer);
}

TEST_F(Proposals, OnAServerTheQuotaIsThatOfTheAuthenticatedName) {
  REQUIRE_ROOT();
  const auto fill = [&] {
    for (size_t i = 0; i < gate::kSlotsPerProposer; ++i)
      propose(fmt::format("web-{}", i), document());
  };
  fill();
  const StandInServer server(gate_, 0, "pipeline");
  ASSERT_EQ(run_verbatim({"gate", "clone", server.url(), gate_ = path("clone"), "--pin", root_})
                .exit_code,
            0);
  // The local name's quota is full, and that user has proposed just these.
  fill();
  EXPECT_TRUE(refused(run("propose", {"more", "-"}, document()), "pipeline has 16 open proposals"));
  EXPECT_EQ(json_of(run("propose", {"web-0", "-", "--json"}, document())).at("proposer").string(),
            "pipeline");
  EXPECT_EQ(status("proposal").size(), 2 * gate::kSlotsPerProposer);
}

TEST_F(Proposals, AHostWithoutTheHookIsLeftNoTrace) {
  fs::remove(gate_ + "/hooks/pre-receive");
  use_clone("clone");
  EXPECT_EQ(propose("web", document()), propose("web", document()));
  EXPECT_EQ(gate::Repository(path("gate")).refs(gate::kProposalRefs).size(), 1);
}

TEST_F(Proposals, StatusCountsWhatAcceptCounts) {
  const std::string id = approved("web", document());
  EXPECT_EQ(status("proposal").at(0).at("approved_by").array().size(), 1);
  edit(only_ref(gate::kApprovalRefs), [&](Files& files) {
    files["approval.json"] = replaced(
        files["approval.json"], gate::sha256_of(files["approval.review"]), gate::sha256_of(""));
    files["approval.review"] = "";
    files["approval.sig"] = sign(files["approval.json"], "key-1");
  });
  EXPECT_EQ(accept(id), "NOT_APPROVED review_differs");
  EXPECT_EQ(status("proposal").at(0).at("approved_by").dump(), "[]");
  EXPECT_CONTAINS(run("status").err, "does not count (review_differs)");

  ASSERT_EQ(approve(id).exit_code, 0);
  edit(only_ref(gate::kProposalRefs), [](Files& files) { content_in(files) += ' '; });
  EXPECT_EQ(status("proposal").at(0).at("state").string(), "refused");
  EXPECT_EQ(status("proposal").at(0).at("approved_by").dump(), "[]");
}

TEST_F(Proposals, BadOnesAreRefusedByCause) {
  accepted("web", document());
  EXPECT_TRUE(refused(run("propose", {"web", "-"}, document()), "no_change"));
  EXPECT_TRUE(refused(run("propose", {"a\nb", "-"}, document()), "\"a\\nb\" is no name", 2));
  EXPECT_TRUE(refused(run("propose", {"api", "--revoke"}), "no accepted workload", 2));
  EXPECT_TRUE(refused(run("propose", {"web"}), "propose one of", 2));
  EXPECT_TRUE(refused(run("propose", {"web", "-"}, "package a\n{"), "standard input: ", 2));
  EXPECT_TRUE(refused(run("propose", {"web", "-"}, document() + '#' + std::string(4 << 20, 'x')),
                      "may have", 2));
  EXPECT_TRUE(status("proposal").empty());
}

TEST_F(Proposals, PolicyDataMustBeWhereTrusteeFindsIt) {
  const auto try_policy = [&](const std::string& rules) {
    return run("propose", {"web", "-"}, "package agent_policy\n" + rules + '\n');
  };
  for (const char* rules : {"policy_data:={}", "policy_data = {}", "policy_data :=\n{}",
                            R"(policy_data:={"a": input.a})", "policy_data.a := 1"}) {
    EXPECT_TRUE(refused(try_policy(rules), "Trustee finds policy_data only", 2)) << rules;
  }
  EXPECT_EQ(try_policy("policy_data := {}").exit_code, 0);
  EXPECT_EQ(try_policy("default CreateContainerRequest := false").exit_code, 0);
}

TEST_F(Proposals, WithdrawingOneRemovesItsApprovals) {
  const std::string other = approved("api", document());
  const auto withdraw_and_repeat = [&] {
    const std::string id = approved("web", document());
    EXPECT_EQ(run("withdraw", {id}).err, "");
    EXPECT_EQ(propose("web", document()), id);
    EXPECT_EQ(accept(id), "NOT_APPROVED");
  };
  withdraw_and_repeat();
  use_clone("clone");
  withdraw_and_repeat();
  EXPECT_EQ(accept(other), "ACCEPTED");
}

TEST_F(Proposals, AMereProposerIsToldThatApprovalsStay) {
  const std::string id = approved("web", document());
  git({"config", "--unset", "verbatim.executor"});
  use_clone("clone");
  const Outcome outcome = run("withdraw", {id});
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_CONTAINS(outcome.err, "keeps its approvals");
  EXPECT_TRUE(status("proposal").empty());
}

TEST_F(History, NeedsItsPin) {
  const std::string id = accepted("web", document());
  EXPECT_EQ(run("status", {"--pin", id}).exit_code, 0);
  EXPECT_TRUE(refused(run("status", {"--pin", std::string(64, '0')}), "pin_mismatch"));
  EXPECT_TRUE(refused(run("clone", {path("copy"), "--pin", std::string(64, '0')}), "pin_mismatch"));
  EXPECT_FALSE(fs::exists(path("copy")));
  git({"config", "--unset", "verbatim.pin"});
  EXPECT_TRUE(refused(run("export"), "give the root", 3));
}

TEST_F(History, CannotBeCutShortForACloneOrALaterPin) {
  use_clone("clone");
  accepted("web", document());
  const std::string last = accepted("web", document("a"));
  gate_ = path("gate");
  git({"update-ref", kMain, kMain + '^'});
  EXPECT_TRUE(refused(run("export", {"--pin", last}), "pin_mismatch"));
  gate_ = path("clone");
  EXPECT_TRUE(refused(run("export"), "history_rewound"));
  EXPECT_CONTAINS(run("export", {"--offline"}).out, host_data_of(document("a")));
}

TEST_F(History, HoldsNothingUnsigned) {
  accepted("web", document());
  const Files honest = files_at(kMain);
  const auto try_edit = [&](const std::function<void(Files&)>& change) {
    edit(kMain, [&](Files& files) { change(files = honest); });
    return run("export");
  };
  for (const auto& file : honest) {
    EXPECT_TRUE(
        refused(try_edit([&](Files& files) { files[file.first] += ' '; }), "history_invalid"))
        << file.first;
    EXPECT_TRUE(
        refused(try_edit([&](Files& files) { files.erase(file.first); }), "history_invalid"))
        << file.first;
  }
  EXPECT_TRUE(refused(try_edit([](Files& files) { files["pod.yaml"] = ""; }), "another file"));
  EXPECT_EQ(try_edit([](Files&) {}).exit_code, 0);
}

TEST_F(History, IsNotBlamedForAnSshKeygenThatCannotWork) {
  accepted("web", document());
  const Words broken = with_wrapped_programs(
      "[ $real = git ] && exec git \"$@\"\necho 'No user exists' >&2; exit 255\n");
  EXPECT_EQ(run_program(broken + Words{"gate", "status", gate_}).exit_code, 0);
  edit(kMain, [&](Files& files) { files["approval-1.sig"] = sign("other", "key-1"); });
  EXPECT_TRUE(refused(run_program(broken + Words{"gate", "export", gate_}), "No user exists", 3));
}

TEST_F(History, IgnoresGitsAmbientState) {
  accepted("web", document());
  const std::string id = approved("web", document("a"));
  const std::string tip = gate::Gate(gate_).state().commit();
  git({"replace", tip, kMain + '^'});
  fs::create_directory(path("gate/info"));
  write("gate/info/grafts", tip + '\n');
  fs::permissions(write("gate/hooks/reference-transaction", "#!/bin/sh\nexit 1\n"),
                  fs::perms::owner_all);
  const Outcome outcome =
      run_program({"env", "GIT_DIR=/nowhere", "GIT_OBJECT_DIRECTORY=/nowhere",
                   "GIT_NAMESPACE=other", "GIT_COMMON_DIR=/nowhere", "GIT_CONFIG_COUNT=broken",
                   "HOME=" + path(""), "GIT_CONFIG=" + write(".gitconfig", "[broken"),
                   build_path("bin/verbatim"), "gate", "accept", gate_, id});
  EXPECT_EQ(outcome.out, "ACCEPTED: change web\n") << outcome.err;
  EXPECT_EQ(status("transition").size(), 2);
}

// Pushes with plain git, from a copy that has no remote and so takes whatever is done to it.
class Hook : public GateTest {
 protected:
  void use_unconnected_copy() {
    fs::copy(gate_, path("copy"), fs::copy_options::recursive);
    gate_ = path("copy");
  }
  Outcome push(const std::string& update,
               const std::string& identity = "approver-2@example.com") const {
    return run_program({"env", (identity.empty() ? "UNUSED=" : "REMOTE_USER=") + identity, "git",
                        "--git-dir=" + gate_, "push", "--force", path("gate"), update});
  }
};

TEST_F(Hook, TakesOnlyWhatAcceptWouldWrite) {
  const std::string id = approved("web", document());
  use_unconnected_copy();
  ASSERT_EQ(accept(id), "ACCEPTED");
  const Files honest = files_at(kMain);
  EXPECT_TRUE(refused(push(kMain, ""), "no_identity"));
  EXPECT_TRUE(refused(push(kMain, "approver-2"), "not_permitted"));
  EXPECT_TRUE(refused(push(':' + kMain), "cannot be deleted"));
  EXPECT_TRUE(refused(push(kMain + ":refs/replace/" + std::string(40, 'a')), "no such ref"));

  edit(kMain, [](Files& files) {
    std::erase_if(files, [](auto& file) { return file.first.starts_with("approval"); });
  });
  EXPECT_TRUE(refused(push(kMain), "not_approved"));
  edit(kMain, [&](Files& files) {
    files = honest;
    files["approval-1.json"] = replaced(
        files["approval-1.json"], gate::sha256_of(files["approval-1.review"]), gate::sha256_of(""));
    files["approval-1.review"] = "";
    files["approval-1.sig"] = sign(files["approval-1.json"], "key-1");
  });
  EXPECT_TRUE(refused(push(kMain), "review_differs"));
  edit(kMain, [&](Files& files) {
    files = honest;
    files["acceptance.json"] = text_of(
        gate::Acceptance{verifier::current_time() + std::chrono::hours(1), gate::new_nonce(), id},
        gate::parse_request(files["request.json"]));
  });
  EXPECT_TRUE(refused(push(kMain), "wrong_time"));

  edit(kMain, [&](Files& files) { files = honest; });
  EXPECT_EQ(push(kMain).exit_code, 0);
  EXPECT_TRUE(refused(push(kMain + "^:" + kMain), "stale"));
}

TEST_F(Hook, TakesNoCommitThatGitReadsAnotherWay) {
  const std::string id = approved("web", document());
  use_unconnected_copy();
  ASSERT_EQ(accept(id), "ACCEPTED");
  const std::string honest = git({"cat-file", "commit", kMain}).out;
  const std::string parent = "\nparent " + gate::Gate(gate_).state().first_commit;
  const auto push_commit = [&](const std::string& text) {
    const std::string commit =
        git({"hash-object", "-w", "-t", "commit", write("commit", text)}).out;
    return push(replaced(commit, "\n", ':' + kMain));
  };
  const auto with_last_header = [](std::string text, const std::string& header) {
    return text.insert(text.find("\n\n"), header);
  };
  // To Git the first has no parent, so its next collection would delete the history.
  for (const std::string& text : {with_last_header(replaced(honest, parent, ""), parent),
                                  with_last_header(honest, "\nreviewed-by approver-3"),
                                  replaced(honest, parent, parent + parent)}) {
    EXPECT_TRUE(refused(push_commit(text), "its headers are not")) << text;
  }
  EXPECT_EQ(push_commit(honest).exit_code, 0);
}

TEST_F(Hook, TakesNoProposerThatItHasNotAuthenticated) {
  use_unconnected_copy();
  const std::string user = gate::operating_system_user();
  accepted("web", document());
  const std::string slot = only_ref(gate::kProposalRefs);
  EXPECT_TRUE(refused(push(kMain), "no proposal has the id"));
  EXPECT_TRUE(refused(push(slot), "wrong_proposer"));
  EXPECT_TRUE(refused(push(slot + ':' + gate::slots_of("other")[0], "other"), "wrong_proposer"));
  EXPECT_TRUE(
      refused(push(slot + ':' + replaced(slot + '$', "/0$", "/16"), user), "wrong_proposer"));
  EXPECT_EQ(push(slot, user).exit_code, 0);

  const std::string approval = only_ref(gate::kApprovalRefs);
  edit(approval,
       [&](Files& files) { files["approval.sig"] = sign(files["approval.json"], "agent"); });
  EXPECT_TRUE(refused(push(approval), "not_an_approver"));
  EXPECT_EQ(push(kMain).exit_code, 0);
}

}  // namespace
}  // namespace verbatim::testing
