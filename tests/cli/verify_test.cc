#include <sys/stat.h>

#include <filesystem>

#include "base/file.h"
#include "base/json.h"
#include "tests/support/expect.h"
#include "tests/support/process.h"

namespace verbatim::testing {
namespace {

using Words = std::vector<std::string>;

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

std::string real(const std::string& name) {
  return shared_path("attestation/snp/aci-v3-milan-policy/" + name);
}

// Gives all nine checks what they need for the real report.
Words verify_real(const std::string& report, const std::string& policy) {
  const Json manifest = Json::parse(read_shared("attestation/manifest.json"));
  for (const Json& test : manifest.at("cases").array()) {
    if (test.at("name").string() != "aci-v3-milan-policy") continue;
    const Json& fields = test.at("fields");
    return Words{"verify", report, "--initdata", policy, "--at", test.at("verify_at").string()} +
           Words{"--collateral", real("vcek.der"), "--collateral", shared_path("attestation/amd")} +
           Words{"--measurement", fields.at("measurement").string()} +
           Words{"--nonce", fields.at("report_data").string()};
  }
  return {};
}

std::string with_one_byte_changed(const std::string& path, size_t offset) {
  std::string bytes = read_file(path);
  bytes.at(offset) ^= 1;
  return bytes;
}

// The output of verbatim-simulate-snp for a small policy.
struct Simulation {
  Simulation() {
    const Outcome outcome = run_program({build_path("bin/verbatim-simulate-snp"), policy, out});
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_CONTAINS(outcome.out, "SIMULATED");
  }

  TemporaryFolder folder;
  std::string policy = folder.write("policy.rego", "package agent_policy\n");
  std::string out = folder.path("out");
  Words bare = {"verify", out + "/report.bin"};
  Words complete =
      bare + Words{"--collateral", out, "--initdata", policy, "--expect", out + "/expect.json"};
  Words trust = {"--insecure-trust-root", out + "/collateral/ark.pem"};
};

TEST(Verify, AcceptsARealReportWithItsRealPolicy) {
  REQUIRE_SHARED_DATA();
  const Outcome outcome =
      run_verbatim(verify_real(real("report.bin"), real("policy.rego")) + Words{"--json"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
  const Json result = Json::parse(outcome.out);
  EXPECT_EQ(result.at("verdict").string(), "accepted");
  EXPECT_EQ(result.at("tee").string(), "snp");
  EXPECT_FALSE(result.at("insecure_trust_root").boolean());
  EXPECT_TRUE(result.at("tcb_status").is_null());
  EXPECT_EQ(result.at("fields").at("product").string(), "Milan");
  std::string checks;
  for (const Json& check : result.at("checks").array()) {
    EXPECT_EQ(check.at("result").string(), "pass");
    checks += check.at("id").string() + ":" + check.at("reason").string() + " ";
  }
  EXPECT_EQ(checks,
            "signature:ok chain:ok revocation:ok tcb:no_minimum debug:ok vmpl:ok measurement:ok "
            "nonce:ok initdata:ok ");
}

TEST(Verify, RejectsOneChangedByteOfTheRealReportOrPolicy) {
  REQUIRE_SHARED_DATA();
  const Outcome report = run_verbatim(verify_real("-", real("policy.rego")),
                                      with_one_byte_changed(real("report.bin"), 0x140));
  EXPECT_EQ(report.exit_code, 1);
  EXPECT_CONTAINS(report.out, "; failed: signature\n");
  const Outcome policy = run_verbatim(verify_real(real("report.bin"), "-"),
                                      with_one_byte_changed(real("policy.rego"), 200));
  EXPECT_EQ(policy.exit_code, 1);
  EXPECT_CONTAINS(policy.out, "; failed: initdata\n");
}

TEST(Verify, AnInsecureRootReplacesAmdsRoots) {
  REQUIRE_SHARED_DATA();
  const Simulation simulation;
  const Outcome outcome =
      run_verbatim(verify_real(real("report.bin"), real("policy.rego")) + simulation.trust);
  EXPECT_EQ(outcome.exit_code, 1) << outcome.err;
  EXPECT_CONTAINS(outcome.out, "not a trusted root");
}

TEST(Verify, CannotDecideAnyTdxQuote) {
  REQUIRE_SHARED_DATA();
  int count = 0;
  for (const auto& folder : std::filesystem::directory_iterator(shared_path("attestation/tdx"))) {
    const Outcome outcome = run_verbatim({"verify", folder.path() / "quote.bin"});
    EXPECT_EQ(outcome.exit_code, 3);
    EXPECT_CONTAINS(outcome.err, "quote.bin: this is an Intel TDX quote");
    ++count;
  }
  EXPECT_GT(count, 0);
}

TEST(Verify, TrustsASimulationOnlyOnRequestAndSaysSo) {
  const Simulation simulation;
  const Outcome untrusted = run_verbatim(simulation.complete);
  EXPECT_EQ(untrusted.exit_code, 1);
  EXPECT_CONTAINS(untrusted.out, "\"SIMULATED, not AMD\", which is not a trusted root");
  const Outcome text = run_verbatim(simulation.complete + simulation.trust);
  EXPECT_EQ(text.exit_code, 0) << text.out;
  EXPECT_CONTAINS(text.out, "INSECURE");
  const Outcome json = run_verbatim(simulation.complete + simulation.trust + Words{"--json"});
  EXPECT_TRUE(Json::parse(json.out).at("insecure_trust_root").boolean());
}

TEST(Verify, IsUndecidedUntilEachCheckIsFedOrSkipped) {
  const Simulation simulation;
  const Words command = simulation.bare + simulation.trust + Words{"--collateral", simulation.out};
  const Outcome outcome = run_verbatim(command + Words{"--skip", "measurement,initdata"});
  EXPECT_EQ(outcome.exit_code, 3);
  EXPECT_CONTAINS(outcome.out, "give the --nonce that you sent, or --skip nonce");
  EXPECT_EQ(
      run_verbatim(command + Words{"--skip", "measurement,initdata", "--skip", "nonce"}).exit_code,
      0);
}

TEST(Verify, IgnoresOpenSslConfiguration) {
  const Simulation simulation;
  // If this were obeyed, no algorithm would be available.
  const std::string configuration =
      simulation.folder.write("openssl.cnf",
                              "openssl_conf = init\n[init]\nalg_section = algorithms\n"
                              "[algorithms]\ndefault_properties = provider=absent\n");
  const Outcome outcome =
      run_program(Words{"env", "OPENSSL_CONF=" + configuration, build_path("bin/verbatim")} +
                  simulation.complete + simulation.trust);
  EXPECT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
}

TEST(Verify, PassesOverWhatElseAFolderHolds) {
  const Simulation simulation;
  ASSERT_EQ(mkfifo(simulation.folder.path("out/pipe").c_str(), 0600), 0);
  std::filesystem::create_directory_symlink(".", simulation.out + "/loop");
  std::filesystem::create_symlink("nowhere", simulation.out + "/dangling");
  simulation.folder.write("out/cut.pem", "\n-----BEGIN CERTIFICATE-----\nMIIB");
  const Outcome outcome = run_verbatim(simulation.complete + simulation.trust);
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_CONTAINS(outcome.err, "cut.pem: the block at line 2: it does not end with");
}

TEST(Verify, BadInputIsExit2WithItsPlaceAndCause) {
  const Simulation simulation;
  const Words expect = {"--expect", "-"};
  const struct {
    Words arguments;
    std::string message;
    std::string input;
  } cases[] = {
      {{"--nonce", ""}, "--nonce: a nonce has 1 to 64 bytes, not 0"},
      {{"--nonce", "0x"}, "not 0"},
      {{"--nonce", std::string(130, '1')}, "not 65"},
      {{"--nonce", "01", "--nonce", "02"}, "--nonce"},
      {{"--measurement", ""}, "--measurement: a measurement has 48 bytes, not 0"},
      {{"--measurement", "xy"}, "--measurement: character 1"},
      {{"--at", ""}, "--at: \"\" is not a time"},
      {{"--skip", ""}, "--skip: \"\" is not a check"},
      {{"--skip", "nonce,"}, "--skip: \"\" is not a check"},
      {{"--skip", "nonce,signature"}, "\"signature\" cannot be skipped"},
      {{"--skip", "chain"}, "\"chain\" cannot be skipped"},
      {{"--initdata", ""}, "a file name is empty"},
      {{"--expect", ""}, "a file name is empty"},
      {{"--collateral", ""}, "a file name is empty"},
      {{"--insecure-trust-root", ""}, "a file name is empty"},
      {{"--insecure-trust-root", simulation.policy}, "exactly one certificate"},
      {{"--workload", "web"}, "--initdata, which was not given"},
      {{"--initdata", "-", "--expect", "-"}, "only one file can be standard input"},
      {{"--collateral", simulation.policy}, "policy.rego: holds no certificate or CRL"},
      {{"--collateral", simulation.out + "/absent"}, "absent: cannot read"},
      {expect + Words{"--nonce", "02"}, "--expect gives another value", R"({"nonce": "01"})"},
      {expect, "standard input: \"nonse\": unknown key", R"({"nonse": "01"})"},
      {expect, "\"nonce\": expected a string", R"({"nonce": null})"},
      {expect, "\"nonce\": a nonce has", R"({"nonce": ""})"},
      {expect, "appears twice", R"({"vmpl": 0, "vmpl": 1})"},
      {expect, "4 is not between 0 and 3", R"({"vmpl": 4})"},
      {expect, "\"minimum_tcb\": \"ucode\": unknown key", R"({"minimum_tcb": {"ucode": 1}})"},
      {expect, "256 is not between 0 and 255", R"({"minimum_tcb": {"snp": 256}})"},
      {expect, "\"Rome\" is not Milan", R"({"product": "Rome"})"},
      {expect, "expected an object", "[]"},
  };
  for (const auto& test : cases) {
    const Outcome outcome = run_verbatim(simulation.bare + test.arguments, test.input);
    EXPECT_EQ(outcome.exit_code, 2) << test.message;
    EXPECT_EQ(outcome.out, "");
    EXPECT_CONTAINS(outcome.err, test.message);
  }
}

TEST(Verify, EachKeyOfTheExpectationsFileReachesItsCheck) {
  const Simulation simulation;
  const Words command =
      simulation.bare + simulation.trust + Words{"--collateral", simulation.out, "--expect", "-"};
  const std::pair<std::string, std::string> cases[] = {
      {R"({"measurement": ")" + std::string(96, 'A') + "\"}", "measurement"},
      {R"({"nonce": "01"})", "nonce"},
      {R"({"vmpl": 2, "allow_migration_agent": true})", "vmpl"},
      {R"({"product": "Turin"})", "tcb"},
      {R"({"minimum_tcb": {"microcode": 220}})", "tcb"},
  };
  for (const auto& [file, check] : cases) {
    EXPECT_CONTAINS(run_verbatim(command, file).out, "; failed: " + check + ";");
  }
}

}  // namespace
}  // namespace verbatim::testing
