// The fourteen acceptance criteria of OpenKubes' ADR-Platform-035, by number. Criteria 6 and 7 are
// in accept_once_test.cc.

#include <fmt/core.h>

#include <filesystem>

#include "base/text.h"
#include "gate/authority/accept.h"
#include "gate/authority/approve.h"
#include "gate/inbox.h"
#include "tests/gate/world.h"

namespace verbatim::testing {
namespace {

namespace fs = std::filesystem;
using gate::Files;

// Debian's daemon and nobody: ssh-keygen runs only for a user who has a name.
constexpr uid_t kService = 1;
constexpr uid_t kAgent = 65534;

class Criterion : public GateTest {
 protected:
  // The gate becomes the service's, and the agent gets a folder of its own.
  void separate_users() {
    verbatim_ = install();
    ASSERT_EQ(run_program({verbatim_, "gate", "init", gate_ = path("served"), "--approvers",
                           path("approvers")})
                  .exit_code,
              0);
    root_ = gate::Gate(gate_).state().root;
    fs::create_directory(path("home"));
    ASSERT_EQ(chown(path("home").c_str(), kAgent, kAgent), 0);
  }
  void hand_gate_to_service() const {
    ASSERT_EQ(run_program({"chmod", "-R", "go=rX", gate_}).exit_code, 0);
    ASSERT_EQ(run_program({"chown", "-R", std::to_string(kService), gate_}).exit_code, 0);
  }
  Outcome agent(const Words& words, std::string_view input = "") const {
    return run_program(as_user(kAgent) + words, input);
  }

  std::string verbatim_;
};

TEST_F(Criterion, 01_TheProposerIsTheChannelsAndCannotBeEdited) {
  const std::string claim = "approver-2@example.com";
  const Json proposed =
      json_of(run_program({"env", "USER=" + claim, "LOGNAME=" + claim, "GIT_AUTHOR_NAME=" + claim,
                           "VERBATIM_GATE_IDENTITY=" + claim, build_path("bin/verbatim"), "gate",
                           "propose", gate_, "web", "-", "--note", "proposer: " + claim, "--json"},
                          document()));
  const std::string user = gate::operating_system_user();
  EXPECT_EQ(proposed.at("proposer").string(), user);
  ASSERT_EQ(approve(proposed.at("id").string()).exit_code, 0);
  ASSERT_EQ(accept(proposed.at("id").string()), "ACCEPTED");

  const auto forge = [&](Files& files) {
    files["request.json"] = replaced(files["request.json"], '"' + user + '"', '"' + claim + '"');
  };
  edit(only_ref(gate::kProposalRefs), forge);
  EXPECT_CONTAINS(run("status").err, "is not in their slots");
  edit(kMain, forge);
  EXPECT_TRUE(refused(run("status"), "history_invalid"));
}

TEST_F(Criterion, 02_AnAgentCanWriteNothingButItsOwnProposals) {
  REQUIRE_ROOT();
  separate_users();
  const std::string id = approved("web", document());
  const std::string approval = only_ref(gate::kApprovalRefs);
  const std::string others = only_ref(gate::kProposalRefs);
  hand_gate_to_service();
  const std::string before = git({"for-each-ref"}).out;

  // By the file system.
  EXPECT_TRUE(refused(agent({verbatim_, "gate", "accept", gate_, id}), "permission", 2));
  EXPECT_TRUE(
      refused(agent({"git", "--git-dir=" + gate_, "update-ref", kMain, others}), "denied", 128));
  EXPECT_TRUE(refused(agent({"rm", gate_ + "/hooks/pre-receive"}), "denied"));

  // By the server, even with what an approver has signed.
  const StandInServer server(gate_, kService, "pipeline");
  const std::string clone = path("home/clone");
  ASSERT_EQ(agent({verbatim_, "gate", "clone", server.url(), clone, "--pin", root_}).exit_code, 0);
  EXPECT_TRUE(refused(agent({verbatim_, "gate", "accept", clone, id}), "DECLINED"));
  const Words updates = {others + ':' + kMain, ':' + approval, others + ':' + approval,
                         ':' + others, others + ":refs/heads/other"};
  for (const std::string& update : updates) {
    EXPECT_TRUE(
        refused(agent({"git", "-C", clone, "push", "--force", "origin", update}), "not_permitted"))
        << update;
  }
  EXPECT_EQ(git({"for-each-ref"}).out, before);

  // It can ask for its own key to be listed, under the name that the server knows it by.
  const Json asked =
      json_of(agent({verbatim_, "gate", "propose", clone, "--approvers", "-", "--json"},
                    signer("helper", "agent")));
  EXPECT_EQ(asked.at("proposer").string(), "pipeline");
  EXPECT_EQ(status("proposal").size(), 2);
  EXPECT_EQ(status("approver").size(), 3);
  EXPECT_TRUE(refused(approve(asked.at("id").string(), "agent"), "not_an_approver"));

  const StandInServer approvers(gate_, kService, "approver-2@example.com");
  ASSERT_EQ(run_verbatim({"gate", "clone", approvers.url(), gate_ = path("theirs"), "--pin", root_})
                .exit_code,
            0);
  EXPECT_EQ(accept(id), "ACCEPTED");
}

TEST_F(Criterion, 03_OnlyAnAcceptedDigestIsExportedOrVerified) {
  const Words verify = Words{"verify", "--gate", gate_, "--json"} + simulate("guest", document());
  const std::string id = propose("web", document());
  for (const bool is_approved : {false, true}) {
    if (is_approved) {
      ASSERT_EQ(approve(id).exit_code, 0);
    }
    EXPECT_EQ(exported(), Words());
    EXPECT_TRUE(refused(run_verbatim(verify), "not_approved"));
  }
  ASSERT_EQ(accept(id), "ACCEPTED");
  EXPECT_EQ(exported(), Words{"web " + host_data_of(document())});
  EXPECT_EQ(json_of(run_verbatim(verify)).at("workloads").dump(), R"(["web"])");

  const std::string revocation =
      json_of(run("propose", {"web", "--revoke", "--json"})).at("id").string();
  ASSERT_EQ(approve(revocation).exit_code, 0);
  EXPECT_EQ(run_verbatim(verify).exit_code, 0);
  ASSERT_EQ(accept(revocation), "ACCEPTED");
  EXPECT_EQ(exported(), Words());
  EXPECT_TRUE(refused(run_verbatim(verify), "not_approved"));
}

TEST_F(Criterion, 04_NothingButAnApproversSignatureWillDo) {
  const std::string id = propose("web", document());
  EXPECT_EQ(accept(id), "NOT_APPROVED");
  EXPECT_TRUE(refused(approve(id, "agent"), "not_an_approver"));
  ASSERT_EQ(approve(id).exit_code, 0);
  const std::string ref = only_ref(gate::kApprovalRefs);
  const std::string statement = files_at(ref)["approval.json"];
  for (const auto& entry : std::vector<std::pair<std::string, std::string>>{
           {"", "NOT_APPROVED signature_invalid"},
           {sign(statement, "agent"), "NOT_APPROVED not_an_approver"},
           {sign(statement, "key-1", "git"), "NOT_APPROVED signature_invalid"},
           {sign("other", "key-1"), "NOT_APPROVED signature_invalid"},
           {sign(statement, "key-1"), "ACCEPTED"}}) {
    edit(ref, [&](Files& files) { files["approval.sig"] = entry.first; });
    EXPECT_EQ(accept(id), entry.second);
  }
}

TEST_F(Criterion, 05_AChangeAfterApprovalIsRefused) {
  accepted("web", document());
  git({"update-ref", "-d", only_ref(gate::kProposalRefs)});
  git({"update-ref", "-d", only_ref(gate::kApprovalRefs)});
  const std::string id = approved("web", document("a"));
  const std::string slot = only_ref(gate::kProposalRefs);
  const std::string ref = only_ref(gate::kApprovalRefs);
  const Files signed_files = files_at(ref);

  edit(slot, [](Files& files) { content_in(files) = document("b"); });
  EXPECT_CONTAINS(accept(id), "content_swapped");
  edit(slot, [](Files& files) { content_in(files) = document("a"); });

  // Each field breaks the signature. Signed afresh, it must still be this transition's.
  Json::Object fields = Json::parse(signed_files.at("approval.json")).object();
  const Json change = Json(fields).at("changes").array().at(0);
  std::erase_if(fields, [](const auto& field) { return field.first == "changes"; });
  fields.insert(fields.end(), change.object().begin(), change.object().end());
  ASSERT_EQ(fields.size(), 19);
  for (const auto& [key, value] : fields) {
    std::string other = value.is_null() || value.is_array() ? "0" : value.dump();
    char& last = other[other.size() - (value.is_string() ? 2 : 1)];
    last = last == '8' ? '9' : '8';
    const std::string statement =
        replaced(signed_files.at("approval.json"), fmt::format("\"{}\":{}", key, value.dump()),
                 fmt::format("\"{}\":{}", key, other));
    for (const std::string& signature :
         {signed_files.at("approval.sig"), sign(statement, "key-1")}) {
      edit(ref, [&](Files& files) {
        files["approval.json"] = statement;
        files["approval.sig"] = signature;
      });
      EXPECT_CONTAINS(accept(id), "NOT_APPROVED ") << key;
    }
  }

  // Nor does the true approval carry over to a request that differs by one byte.
  edit(ref, [&](Files& files) { files = signed_files; });
  const std::string other = propose("web", document("b"));
  git({"update-ref", replaced(ref, id, other), ref});
  EXPECT_EQ(accept(other), "NOT_APPROVED record_field");
  EXPECT_EQ(accept(id), "ACCEPTED");
}

TEST_F(Criterion, 08_AModelIsOfferedNoWayToApproveOrAccept) {
  REQUIRE_NPM_ORACLES();
  REQUIRE_ROOT();
  separate_users();
  const std::string id = approved("web", document());
  hand_gate_to_service();
  const Json arguments = Json::Object{{"id", id}};
  const std::vector<Json> answers =
      call_with_sdk(as_user(kAgent) + Words{verbatim_, "mcp", "--root", path(""), "--gate", gate_},
                    {Json::Object{{"name", "approve"}, {"arguments", arguments}},
                     Json::Object{{"name", "accept"}, {"arguments", arguments}}});
  Words tools;
  for (const Json& tool : answers.at(0).at("tools").array())
    tools.push_back(tool.at("name").string());
  EXPECT_EQ(tools, (Words{"digest", "audit", "explain", "verify", "review", "status", "propose"}));
  EXPECT_EQ(answers.at(1).dump(), R"({"code":-32602})");
  EXPECT_EQ(answers.at(2).dump(), R"({"code":-32602})");

  EXPECT_TRUE(refused(agent({verbatim_ + "-mcp", "accept", gate_, id}), "unexpected argument", 2));
  EXPECT_TRUE(refused(agent({verbatim_, "gate", "accept", gate_, id}), "permission", 2));
  EXPECT_TRUE(refused(agent({verbatim_, "gate", "approve", gate_, id, "--key", path("key-2"),
                             "--review-digest", gate::sha256_of(review(id))}),
                      "could not sign", 2));
  EXPECT_EQ(exported(), Words());
}

TEST_F(Criterion, 08_TheServersProgramLacksThatCode) {
  const auto symbols = [](const char* name) {
    return run_program({"nm", "-C", build_path(name)}).out;
  };
  const std::string whole = symbols("bin/verbatim");
  const std::string server = symbols("bin/verbatim-mcp");
  EXPECT_NE(server.find("gate::propose("), server.npos);
  for (const char* name :
       {"gate::approve(", "gate::accept(", "gate::check_push(", "gate::create_gate"}) {
    EXPECT_NE(whole.find(name), whole.npos) << name;
    EXPECT_EQ(server.find(name), server.npos) << name;
  }
}

TEST_F(Criterion, 09_AFreshCloneTrustsTheSameAndResumes) {
  use_clone("first");
  const std::string done = accepted("web", document());
  const std::string waiting = approved("api", document("a"));
  const Words trusted = exported();
  fs::remove_all(gate_);
  gate_ = path("gate");
  use_clone("second");
  EXPECT_EQ(exported(), trusted);
  EXPECT_EQ(accept(done), "ALREADY_ACCEPTED");
  EXPECT_EQ(accept(waiting), "ACCEPTED");
  gate_ = path("gate");
  EXPECT_EQ(exported(), Words{"api " + host_data_of(document("a"))} + trusted);
}

TEST_F(Criterion, 10_RunningNeedsEvidenceOfThatRevision) {
  accepted("web", document());
  accepted("web", document("a"));
  const std::string recorded = Json(status("transition")).dump();
  const auto is_running = [&](const Words& words) {
    return status("workload", words).at(0).at("running").boolean();
  };
  const Words current = Words{"--evidence"} + simulate("current", document("a"));
  const Words replaced = Words{"--evidence"} + simulate("replaced", document());
  const Words forged(current.begin(), current.end() - 1);
  const Words expired = current + Words{"--at", "2099-01-01"};
  EXPECT_FALSE(is_running({}));
  EXPECT_TRUE(is_running(current));
  for (const Words& words : {replaced, forged, expired}) {
    EXPECT_FALSE(is_running(words));
    EXPECT_EQ(run("status", words).exit_code, 1);
    EXPECT_EQ(Json(status("transition", words)).dump(), recorded);
  }
}

TEST_F(Criterion, 11_TheReviewShowsMeaningWithDefaultsExpanded) {
  const auto with = [](const std::string& suffix, const std::string& defaults) {
    return replaced(
        replaced(document(suffix), "\"Args\"",
                 R"json("Capabilities": {"Bounding": ["$(default_caps)"]}, "Args")json"),
        "\"containers\"", "\"common\": {\"default_caps\": [" + defaults + "]}, \"containers\"");
  };
  accepted("web", with("", R"("CAP_KILL")"));
  const std::string text = review(propose("web", with("\\n", R"("CAP_KILL", "CAP_SYS_ADMIN")")));
  EXPECT_CONTAINS(text, "\nContainer \"checker\"\n");
  EXPECT_CONTAINS(text, "\n+ capability \"CAP_SYS_ADMIN\": Bounding\n");
  EXPECT_CONTAINS(text, "\n-     \"-----END PUBLIC KEY-----\"\n");
  EXPECT_CONTAINS(text, "\n+     \"-----END PUBLIC KEY-----\\n\"\n");
  EXPECT_CONTAINS(text, "\n! this adds \"\\n\" at the end\n");
  EXPECT_CONTAINS(text, "\n+ medium env_edge_whitespace");
}

TEST_F(Criterion, 12_TheSignedReviewIsTheOneThatTheChangeGives) {
  const std::string id = approved("web", document());
  const std::string ref = only_ref(gate::kApprovalRefs);
  const Files honest = files_at(ref);
  const std::string digest = Json::parse(honest.at("approval.json")).at("review_digest").string();
  use_clone("clone");
  EXPECT_EQ(json_of(run("review", {id, "--json"})).at("review_digest").string(), digest);
  gate_ = path("gate");

  const std::string other = review(propose("web", document("a")));
  EXPECT_TRUE(refused(
      run("approve", {id, "--key", path("key-2"), "--review-digest", gate::sha256_of(other)}),
      "review_differs"));
  edit(ref, [&](Files& files) { files["approval.review"] = other; });
  EXPECT_EQ(accept(id), "NOT_APPROVED review_swapped");
  edit(ref, [&](Files& files) {
    files["approval.json"] = replaced(files["approval.json"], digest, gate::sha256_of(other));
    files["approval.sig"] = sign(files["approval.json"], "key-1");
  });
  EXPECT_EQ(accept(id), "NOT_APPROVED review_differs");

  edit(ref, [&](Files& files) { files = honest; });
  ASSERT_EQ(accept(id), "ACCEPTED");
  EXPECT_EQ(gate::sha256_of(review(id)), digest);
  edit(kMain, [&](Files& files) { content_in(files) = document("a"); });
  EXPECT_TRUE(refused(run("export"), "history_invalid"));
}

TEST_F(Criterion, 13_WhatParsersReadDifferentlyIsRefused) {
  const std::string good = document();
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"algorithm = \"sha384\"\n" + good, "algorithm"},
           {replaced(good, "0.1.0", "0.2.0"), "Kata takes only"},
           {"Algorithm = \"sha384\"\n" + good, "Go shim"},
           {replaced(good, "\n", "\r\n"), "CRLF"},
           {good + "other = \"\\e\"\n", "TOML 1.1"},
           {replaced(good, "\"Args\"", "\"Env\": [], \"Args\""), "appears twice"},
           {replaced(good, "package", "# policy_data := {}\npackage"), "is not the rule"},
           {replaced(good, "[\"/bin/check-signatures\"]", "input.args"), "plain data"}}) {
    EXPECT_TRUE(refused(run("propose", {"web", "-"}, text), cause, 2));
  }
  EXPECT_TRUE(status("proposal").empty());

  propose("web", good);
  const std::string request = files_at(only_ref(gate::kProposalRefs))["request.json"];
  for (const auto& entry : std::vector<Words>{{"[{", R"([{"name":"api",)", "json_duplicate_key"},
                                              {R"("format":2)", R"("format":3)", "format_unknown"},
                                              {R"("format":2)", R"("format":2.0)", "json_type"},
                                              {"{", R"({"approved":true,)", "record_field"},
                                              {R"("from":null,)", "", "record_field"},
                                              {R"("initdata")", R"("other")", "record_field"},
                                              {"\"web\"", R"("w\u0065b")", "not_canonical"},
                                              {"\"web\"", "\"w\u0435b\"", "bad_name"},
                                              {",", ", ", "not_canonical"},
                                              {"\n", "", "not_canonical"}}) {
    EXPECT_EQ(refusal([&] {
                return gate::parse_request(replaced(request, entry[0], entry[1]));
              }).reason(),
              entry[2])
        << entry[1];
  }
}

TEST_F(Criterion, 13_IndependentParsersAgreeOnWhatIsAdmitted) {
  SKIP_UNLESS(run_program({"sh", "-c", "python3 -c 'import tomllib'"}).exit_code == 0,
              "Python 3.11");
  accepted("web", document("\\n"));
  Files files = files_at(kMain);
  const std::string canonical =
      "import json, sys\n"
      "print(json.dumps(json.load(sys.stdin), sort_keys=True, separators=(',', ':')))";
  for (const char* name : {"request.json", "approval-1.json", "acceptance.json"}) {
    EXPECT_EQ(run_program({"python3", "-c", canonical}, files[name]).out, files[name]);
  }
  const std::string as_trustee_reads_it =
      "import json, sys, tomllib\n"
      "text = tomllib.load(sys.stdin.buffer)['data']['policy.rego']\n"
      "data = json.loads(text[text.index('policy_data := {') + 15:])\n"
      "print(json.dumps(data['containers'][0]['OCI']['Process']['Env'][0].splitlines(True)[-1]))";
  EXPECT_CONTAINS(files["approval-1.review"],
                  "\n+     " +
                      run_program({"python3", "-c", as_trustee_reads_it}, content_in(files)).out +
                      "+   (");
  EXPECT_EQ(run_program({"ssh-keygen", "-Y", "verify", "-f", path("approvers"), "-I",
                         "approver-1@example.com", "-n", "verbatim-gate", "-s",
                         write("signature", files["approval-1.sig"])},
                        files["approval-1.json"])
                .exit_code,
            0);
}

// Each STANDS IN for another release.
gate::Review next_renderer(const gate::Proposal& proposal, const gate::State& state) {
  return {gate::kRendererVersion + 1, "Reworded\n" + render_review(proposal, state).text};
}
gate::Review unversioned_change(const gate::Proposal& proposal, const gate::State& state) {
  return {gate::kRendererVersion, next_renderer(proposal, state).text};
}

TEST_F(Criterion, 14_ANewerRendererLeavesOldApprovalsValid) {
  const gate::Time now = verifier::current_time();
  const std::string old = approved("web", document());
  gate::Gate gate(gate_);
  EXPECT_EQ(gate::accept(gate, old, now, unversioned_change).outcome, gate::Outcome::kNotApproved);
  EXPECT_EQ(gate::accept(gate, old, now, next_renderer).outcome, gate::Outcome::kAccepted);

  const std::string id = propose("web", document("a"));
  gate.refresh();
  const gate::Proposal proposal = find_open_proposal(gate, id);
  gate::approve(gate, proposal.request, next_renderer(proposal, gate.state()), path("key-1"), now,
                now + std::chrono::hours(1));
  EXPECT_EQ(accept(id), "NOT_APPROVED renderer_unknown");
  EXPECT_EQ(gate::accept(gate, id, now, next_renderer).outcome, gate::Outcome::kAccepted);
  EXPECT_EQ(exported(), Words{"web " + host_data_of(document("a"))});
  EXPECT_TRUE(review(id).starts_with("Reworded\n"));
}

}  // namespace
}  // namespace verbatim::testing
