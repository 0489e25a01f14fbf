#include <set>

#include "tests/cli/json_lines.h"
#include "tests/support/expect.h"

namespace verbatim::testing {
namespace {

using Ids = std::set<std::string>;

std::string document_with(const std::string& name, const std::string& text) {
  return "version = '0.1.0'\nalgorithm = 'sha256'\n[data]\n'policy.rego' = 'package "
         "agent_policy'\n'" +
         name + "' = '''\n" + text + "\n'''\n";
}

Ids findings_in(const std::string& name, const std::string& text) {
  const Json report =
      json_lines(run_verbatim({"audit", "-", "--json"}, document_with(name, text))).at(0);
  Ids ids;
  for (const Json& finding : report.at("findings").array()) {
    if (finding.at("file").string() == name) ids.insert(finding.at("id").string());
  }
  return ids;
}

TEST(GuestSettings, JudgesTheAttestationAgents) {
  const std::string broker = "[token_configs.kbs]\nurl = ";
  const std::pair<std::string, Ids> cases[] = {
      {broker + "\"https://kbs.example\"\ncert = \"-----BEGIN CERTIFICATE-----\"", {}},
      {"", {}},
      {broker + "\"https://kbs.example\"", {"key_broker_unpinned"}},
      {broker + "\"http://kbs.example\"", {"key_broker_plain"}},
      {"token_configs = {kbs = {url = \"HTTP://kbs.example\"}}", {"key_broker_plain"}},
      {broker + "\"https://kbs.example\"\ncert = \"/etc/ca.pem\"", {"settings_unreadable"}},
      {broker + "8080", {"settings_unreadable"}},
      {broker + "\"https://kbs.example", {"settings_unreadable"}}};
  for (const auto& [text, ids] : cases) EXPECT_EQ(findings_in("aa.toml", text), ids) << text;
}

TEST(GuestSettings, JudgesTheDataHubs) {
  const std::string offline = "[kbc]\nname = \"offline_fs_kbc\"\n";
  const std::string image = "[image]\nimage_security_policy_uri = \"kbs:///default/policy/a\"\n";
  const auto inline_policy = [](const std::string& type) {
    return "[image]\nimage_security_policy = '{\"default\": [{\"type\": \"" + type + "\"}]}'";
  };
  const std::pair<std::string, Ids> cases[] = {
      {offline + image, {}},
      {offline + inline_policy("reject"), {}},
      {offline, {"image_policy_absent"}},
      {offline + R"([image]
image_security_policy = """{"default": [{"type": "reject"}],
  "transports": {"docker": {"": [{"type": "insecureAcceptAnything"}]}}}""")",
       {"image_policy_absent"}},
      {offline + "[image]\nimage_security_policy_uri = \"file:///run/kata-containers/shared/a\"",
       {"image_policy_absent"}},
      {offline + "[image]\nimage_security_policy_uri = \"\"", {"settings_unreadable"}},
      {offline + inline_policy("insecureAcceptAnything"), {"image_policy_absent"}},
      {"[kbc]\nname = \"cc_kbc\"\nurl = \"http://kbs.example\"\n" + image, {"key_broker_plain"}},
      {"skip_sealed_secret_verification = true\n" + offline + image, {"sealed_secrets_unverified"}},
      {"skip_sealed_secret_verification = false\n" + offline + image, {}},
      {image, {"settings_unreadable"}}};
  for (const auto& [text, ids] : cases) EXPECT_EQ(findings_in("cdh.toml", text), ids) << text;
}

TEST(GuestSettings, ACredentialIsPlacedAndNeverShown) {
  for (const std::string text :
       {"[token_configs.kbs]\nurl = \"http://me:hunter2@kbs.example\"", "password = \"hunter2\"",
        "api_key = \"hunter2\" oops", "-----BEGIN EC PRIVATE KEY-----\nhunter2"}) {
    for (const char* name : {"aa.toml", "notes.txt"}) {
      EXPECT_TRUE(findings_in(name, text).contains("credentials_in_clear")) << text;
      for (const char* form : {"--verbose", "--json", "--sarif"}) {
        const Outcome outcome = run_verbatim({"audit", "-", form}, document_with(name, text));
        EXPECT_FALSE(contains(outcome.out + outcome.err, "hunter2")) << text;
      }
    }
  }
  EXPECT_EQ(findings_in("notes.txt", "token = \"kbs:///default/token/a\"\nsecret = \"/run/key\""),
            Ids());
}

}  // namespace
}  // namespace verbatim::testing
