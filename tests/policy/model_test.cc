#include "base/digest.h"
#include "base/hex.h"
#include "policy/harden/versions.h"
#include "policy/model/policy_data.h"
#include "policy/rego/value_json.h"
#include "tests/policy/pods.h"
#include "tests/support/expect.h"

namespace verbatim::testing {
namespace {

using policy::model::PolicyData;
using policy::model::Texts;

PolicyData read(std::string_view json) { return PolicyData(rego::parse_json(json)); }

TEST(Model, ReadsAContainer) {
  const PolicyData data = read(R"json({
    "common": {"default_caps": ["CAP_KILL"]},
    "request_defaults": {"ReadStreamRequest": true,
      "ExecProcessRequest": {"commands": ["ls -l"], "allowed_commands": [["a b"]]}},
    "containers": [{"OCI": {"Annotations": {"io.kubernetes.cri.container-type": "sandbox"}}}, {
      "OCI": {
        "Annotations": {"io.kubernetes.cri.container-name": "web",
                        "io.kubernetes.cri.image-name": "nginx"},
        "Mounts": [{"destination": "/proc", "type_": "proc", "options": ["ro"]}],
        "Process": {"Env": ["A=1", "B=2", "A=3"], "User": {"UID": 7, "AdditionalGids": [8]},
          "Capabilities": {"Bounding": ["$(default_caps)"], "Effective": ["$(default_caps)", "X"]}}},
      "storages": [{"driver": "overlayfs", "options": ["a:b", "1:2"]}]}]})json");
  EXPECT_EQ(data.unread, Texts());
  EXPECT_EQ(data.containers.at(0).name, "(pause)");
  EXPECT_EQ(data.request_defaults.exec_commands, (std::vector<Texts>{{"a b"}, {"ls", "-l"}}));
  EXPECT_TRUE(data.request_defaults.others.at("ReadStreamRequest").is_truthy());

  const policy::model::Container& web = data.containers.at(1);
  EXPECT_EQ(web.name, "web");
  EXPECT_EQ(web.image.name, "nginx");
  EXPECT_EQ(web.image.layer_hashes, (Texts{"1", "2"}));
  EXPECT_EQ(web.mounts.at(0).options, Texts{"ro"});
  EXPECT_EQ(web.process.user.uid, 7);
  EXPECT_EQ(web.process.user.gid, std::nullopt);
  EXPECT_EQ(web.process.variables.at(0).entries, (Texts{"A=1", "A=3"}));
  const auto& sets = web.process.capability_sets;
  EXPECT_EQ(rego::to_json(sets.at(0).requested), R"(["CAP_KILL"])");
  EXPECT_EQ(sets.at(1).capabilities, (Texts{"CAP_KILL", "X"}));
}

TEST(Model, NamesWhatItCannotRead) {
  EXPECT_EQ(read(R"({"new": 1, "containers": [7, {"OCI": {"Hooks": {}, "Solaris": null,
      "Process": {"Env": ["A=1", 2], "User": {"UID": "0"}}}}]})")
                .unread,
            (Texts{"containers[0]", "containers[1].OCI.Process.Env",
                   "containers[1].OCI.Process.User.UID", "containers[1].OCI.Hooks", "new"}));
  EXPECT_EQ(read("[]").unread, Texts{"policy_data"});
}

TEST(Model, ReadsAllOfEveryRealPolicy) {
  REQUIRE_SHARED_DATA();
  std::vector<std::string> policies;
  for (const HonestPod& pod : honest_pods()) policies.push_back(pod.policy);
  for (const initdata::Source& source : published_policies()) policies.push_back(*source.policy);
  for (const std::string& text : policies) {
    const PolicyData data{rego::Policy(text)};
    EXPECT_FALSE(data.containers.empty());
    EXPECT_EQ(data.unread, Texts());
  }
}

// The digests are of what version 0.1.0 of Verbatim wrote.
TEST(HardeningVersions, TheFirstNeverChanges) {
  REQUIRE_SHARED_DATA();
  const policy::HardeningVersion& first = policy::hardening_version_named("1");
  const std::string old_pod = read_shared("recorded/pod-exec/policy.rego");
  const std::tuple<std::string, policy::Hardening, std::string_view> cases[] = {
      {probe_policy(), policy::Hardening::kExact,
       "5770e73f375de1d1af391ffc7100e551dd2e6d8da26ae8910fe9b86fe1866350"},
      {probe_policy(), policy::Hardening::kRefuseTrimmed,
       "22a09b91920f64c83da230b7768601dbcc11a1e133e6e25410bafec58a11513e"},
      {old_pod, policy::Hardening::kExact,
       "ec88246dc04342820c9326667ba66daf8e4d9259db10cc01fea1f137348775a3"},
  };
  for (const auto& [text, hardening, expected] : cases) {
    const std::string written = harden(rego::Outline(rego::Policy(text)), hardening, first).text;
    EXPECT_EQ(to_hex(digest(HashAlgorithm::kSha256, written)), expected);
    const auto found = policy::recognise_with_version(rego::Outline(rego::Policy(written)));
    EXPECT_EQ(found.version, &first);
    EXPECT_EQ(found.stock.value().text(), text);
  }
  EXPECT_EQ(refusal([] { return policy::hardening_version_named("0"); }).reason(), "usage");
}

TEST(KnownRules, HaveTheFingerprintThatTheScriptComputes) {
  REQUIRE_SHARED_DATA();
  const TemporaryFolder folder;
  const std::string rules = probe_rules().substr(0, probe_rules().rfind("policy_data"));
  const auto run = [&](const std::string& text) {
    return run_program({source_path("scripts/fingerprint-rules"), "--bin", build_path("bin"),
                        folder.write("rules.rego", text)});
  };
  EXPECT_CONTAINS(run(rules).out, "Kata's GPU sample of December 2025");
  const Outcome changed = run(rules + "\nextra := true\n");
  EXPECT_EQ(changed.exit_code, 1);
  EXPECT_CONTAINS(changed.out, "UNKNOWN");
}

}  // namespace
}  // namespace verbatim::testing
