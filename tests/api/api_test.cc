#include <future>

#include "api/verbatim.h"
#include "base/file.h"
#include "tests/support/evidence_corpus.h"
#include "tests/support/expect.h"
#include "tests/support/probe.h"

namespace verbatim::testing {
namespace {

verbatim_bytes bytes(std::string_view text) { return {text.data(), text.size()}; }

// A call's status, a space, and its JSON.
template <typename Function, typename... Arguments>
std::string call(Function function, Arguments... arguments) {
  char* json = nullptr;
  const std::string status = std::to_string(function(arguments..., &json));
  const std::unique_ptr<char, void (*)(char*)> owner(json, verbatim_free);
  return status + " " + (json == nullptr ? "" : json);
}

template <typename Action>
void in_four_threads(const Action& action) {
  std::vector<std::future<void>> threads(4);
  for (auto& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      for (int i = 0; i < 10; ++i) action();
    });
  }
}

TEST(Api, DigestGivesTheCommandsJson) {
  const std::string path = source_path("examples/pod.yaml");
  const std::string pod = read_file(path);
  EXPECT_EQ(call(verbatim_digest, bytes(pod), nullptr),
            "0 " + run_verbatim({"digest", "--json", path}).out);
  EXPECT_CONTAINS(call(verbatim_digest, bytes(pod), "other"), R"(2 {"refusal":"unknown_workload")");
}

TEST(Api, BadArgumentsAreAnswersAndLeaveNoHandle) {
  EXPECT_CONTAINS(call(verbatim_digest, verbatim_bytes{nullptr, 1}, nullptr), "source is NULL");
  EXPECT_CONTAINS(call(verbatim_digest, verbatim_bytes{}, nullptr),
                  R"(2 {"refusal":"empty_input")");
  EXPECT_EQ(verbatim_digest(bytes("package a"), nullptr, nullptr), VERBATIM_BAD_INPUT);
  EXPECT_CONTAINS(call(verbatim_decide, nullptr, bytes("")), "policy is NULL");
  EXPECT_CONTAINS(call(verbatim_verify, nullptr, bytes(""), nullptr), "verifier is NULL");

  int stale = 0;
  auto* policy = reinterpret_cast<verbatim_policy*>(&stale);
  EXPECT_CONTAINS(call(verbatim_policy_new, bytes("package a\nr := ("), nullptr, &policy),
                  R"(2 {"refusal":"rego_syntax")");
  EXPECT_EQ(policy, nullptr);
  EXPECT_CONTAINS(
      call(verbatim_policy_new, bytes("package a\nr if r with input as 1"), nullptr, &policy),
      R"(3 {"refusal":"rego_unsupported")");

  verbatim_verifier* verifier = nullptr;
  for (const char* options :
       {R"({"skp":"nonce"})", R"({"skip":"chain"})", R"({"expect":{"mesurement":""}})",
        R"({"workload":"web"})", R"({"insecure_trust_root":""})", R"({"strict":1})",
        R"({"baseline":{"format":1,"waived":[]}})", R"({"token_key":""})", "[]", "{"}) {
    EXPECT_CONTAINS(call(verbatim_verifier_new, nullptr, 0U, verbatim_bytes{}, options, &verifier),
                    "2 {")
        << options;
  }
  const verbatim_bytes text = bytes("no certificate");
  EXPECT_CONTAINS(call(verbatim_verifier_new, &text, 1U, verbatim_bytes{}, nullptr, &verifier),
                  "collateral 0: ");
  EXPECT_EQ(verifier, nullptr);
}

TEST(Api, ThreadsShareAPolicyButNoState) {
  REQUIRE_SHARED_DATA();
  const TemporaryFolder folder;
  const std::string text = probe_policy();
  const std::string allowed = read_shared("probe/allowed.jsonl");
  const std::string denied = read_shared("probe/denied-exec.jsonl");
  const std::string expected =
      run_verbatim({"eval", "--json", folder.write("p", text), "-"}, allowed).out;
  verbatim_policy* policy = nullptr;
  ASSERT_EQ(call(verbatim_policy_new, bytes(text), nullptr, &policy), "0 ");
  in_four_threads([&] {
    EXPECT_EQ(call(verbatim_decide, policy, bytes(allowed)), "0 " + expected);
    EXPECT_TRUE(call(verbatim_decide, policy, bytes(denied)).starts_with("1 "));
  });
  verbatim_policy_free(policy);
}

TEST(Api, ThreadsShareAStrictVerifierOfSimulatedRequests) {
  const TemporaryFolder folder;
  for (const bool is_guarded : {false, true}) {
    const std::string path = source_path("examples/web/pod.yaml");
    const std::string pod =
        is_guarded ? run_verbatim({"harden", path, "-o", "-", "--strict"}).out : read_file(path);
    const std::string measurement(96, 'a');
    run_program({build_path("bin/verbatim-simulate-snp"), "-", folder.path(), "--challenge", "abc",
                 "--measurement", measurement},
                pod);
    Words files;
    for (const std::string name : {"ark", "ask", "vcek", "crl"})
      files.push_back(read_file(folder.path("collateral/" + name + ".pem")));
    const std::array collateral = {bytes(files[0]), bytes(files[1]), bytes(files[2]),
                                   bytes(files[3])};
    const Json options = Json::Object{{"expect", Json::Object{{"measurement", measurement}}},
                                      {"insecure_trust_root", files[0]},
                                      {"strict", true}};
    verbatim_verifier* verifier = nullptr;
    ASSERT_EQ(call(verbatim_verifier_new, collateral.data(), 4U, bytes(pod), options.dump().c_str(),
                   &verifier),
              "0 ");
    const std::string request = read_file(folder.path("request.json"));
    in_four_threads([&] {
      EXPECT_CONTAINS(call(verbatim_verify_request, verifier, bytes(request), "abc"),
                      is_guarded ? R"("public_key":)" : R"("id":"image_unchecked")");
      EXPECT_TRUE(call(verbatim_verify_request, verifier, bytes(request), "abd").starts_with("1 "));
    });
    EXPECT_CONTAINS(call(verbatim_verify_request, verifier, bytes(request), nullptr),
                    "challenge is NULL");
    verbatim_verifier_free(verifier);
  }
}

TEST(Api, ThreadsShareAVerifierOfRealEvidence) {
  REQUIRE_SHARED_DATA();
  const Json test = case_named("snp", "v3-genoa");
  const Words files = {read_data(test.at("leaf").string()),
                       read_data(test.at("intermediate").string()),
                       read_data(test.at("root").string())};
  const std::array collateral = {bytes(files[0]), bytes(files[1]), bytes(files[2])};
  const Json options =
      Json::Object{{"expect", Json::Object{{"measurement", test.at("fields").at("measurement")}}},
                   {"skip", "revocation,initdata"},
                   {"at", test.at("verify_at")}};
  verbatim_verifier* verifier = nullptr;
  ASSERT_EQ(call(verbatim_verifier_new, collateral.data(), 3U, verbatim_bytes{},
                 options.dump().c_str(), &verifier),
            "0 ");
  const std::string report = evidence_of(test);
  const std::string nonce = test.at("fields").at("report_data").string();
  in_four_threads([&] {
    EXPECT_CONTAINS(call(verbatim_verify, verifier, bytes(report), nonce.c_str()),
                    R"(0 {"verdict":"accepted")");
    EXPECT_CONTAINS(call(verbatim_verify, verifier, bytes(report), std::string(64, 'f').c_str()),
                    R"(1 {"verdict":"rejected")");
    EXPECT_CONTAINS(call(verbatim_verify, verifier, bytes(report), nullptr),
                    R"(3 {"verdict":"undecided")");
    EXPECT_CONTAINS(call(verbatim_verify, verifier, bytes("short"), nullptr), R"(2 {"refusal":)");
  });
  verbatim_verifier_free(verifier);
}

}  // namespace
}  // namespace verbatim::testing
