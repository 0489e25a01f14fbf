#include <fcntl.h>
#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "base/descriptor.h"
#include "base/file.h"
#include "base/json.h"
#include "tests/support/expect.h"
#include "tests/support/process.h"

namespace verbatim::testing {
namespace {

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
  EXPECT_CONTAINS(report.out, "; failed: signature; WARNING: policy_not_for_kata\n");
  const Outcome policy = run_verbatim(verify_real(real("report.bin"), "-"),
                                      with_one_byte_changed(real("policy.rego"), 200));
  EXPECT_EQ(policy.exit_code, 1);
  EXPECT_CONTAINS(policy.out, "; failed: initdata; WARNING: policy_not_for_kata\n");
}

TEST(Verify, ARealQuoteThatIsOutOfDateIsAcceptedOnlyOnRequest) {
  REQUIRE_SHARED_DATA();
  const Words command =
      Words{"verify", shared_path("attestation/tdx/v5-servtd-alibaba/quote.bin"), "--json"} +
      Words{"--collateral", shared_path("attestation/intel"), "--at", "2026-03-31"} +
      Words{"--skip", "measurement,nonce,initdata,vmpl", "--expect", "-"};
  const Outcome strict = run_verbatim(command, "{}");
  EXPECT_EQ(strict.exit_code, 1) << strict.err;
  EXPECT_EQ(Json::parse(strict.out).at("tee").string(), "tdx");
  EXPECT_EQ(Json::parse(strict.out).at("tcb_status").string(), "OutOfDate");
  const std::string lenient = R"({"accepted_tcb_statuses": ["OutOfDate"],
                                  "minimum_tcb_evaluation_data_number": )";
  EXPECT_EQ(run_verbatim(command, lenient + "18}").exit_code, 0);
  EXPECT_CONTAINS(run_verbatim(command, lenient + "19}").out, "tcb_evaluation_too_old");
}

TEST(Verify, AnInsecureRootReplacesAmdsRoots) {
  REQUIRE_SHARED_DATA();
  const Simulation simulation;
  const Outcome outcome =
      run_verbatim(verify_real(real("report.bin"), real("policy.rego")) + simulation.trust);
  EXPECT_EQ(outcome.exit_code, 1) << outcome.err;
  EXPECT_CONTAINS(outcome.out, "not a trusted root");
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
      {{"--cache", ""}, "a file name is empty"},
      {{"[]"}, "looks like a list"},
      {expect, "can never be accepted", R"({"accepted_tcb_statuses": ["Revoked"]})"},
      {expect, "not one of Intel's", R"({"accepted_tcb_statuses": ["uptodate"]})"},
      {expect, "0 to 23", R"({"pcrs": {"08": "00"}})"},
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
      {R"({"rtmr2": ")" + std::string(96, 'A') + "\"}", "measurement"},
  };
  for (const auto& [file, check] : cases) {
    EXPECT_CONTAINS(run_verbatim(command, file).out, "; failed: " + check + ";");
  }
}

// The ids of the warnings in one line of JSON.
std::string warnings_in(const std::string& line) {
  std::string ids;
  const Json result = Json::parse(line);
  for (const Json& warning : result.at("warnings").array()) ids += warning.at("id").string();
  return ids;
}

TEST(Verify, SaysWhenThePolicyMayNotStayInForce) {
  const Simulation simulation;
  const std::string start = "package agent_policy\ndefault SetPolicyRequest := false\n";
  const std::pair<std::string, std::string> cases[] = {
      {start, ""},
      {"package agent_policy\n# SetPolicyRequest := true\nExecProcessRequest if input.a\n", ""},
      {start + "settings := {\"open\": false}\nSetPolicyRequest if settings.open\n", ""},
      {start + "SetPolicyRequest if 1 + 1 == 2\n", "policy_replaceable"},
      {"package agent_policy\nSetPolicyRequest := {\"allowed\": true}\n", "policy_replaceable"},
      {start + "AllowRequestsFailingPolicy if not input.a\n", "policy_not_enforced"},
      {start + "SetPolicyRequest if input.policy == \"a\"\n", "policy_may_be_replaceable"},
      {start + "SetPolicyRequest if data.pstate.open\n", "policy_may_be_replaceable"},
      {start +
           "SetPolicyRequest if f(1)\nf(x) if x in r\nr contains n if n := count(input.policy)\n",
       "policy_may_be_replaceable"},
      {"package agent_policy\nimport input.policy as p\nSetPolicyRequest if p == \"a\"\n",
       "policy_may_be_replaceable"},
      {"package agent_policy.SetPolicyRequest\nallowed := input.policy == \"a\"\n",
       "policy_may_be_replaceable"},
      {start + "SetPolicyRequest if { true with input as 1 }\n", "policy_undecided"},
      {"package policy\n", "policy_not_for_kata"},
      {"version = \"0.1.0\"\nalgorithm = \"sha256\"\n[data]\n", "policy_absent"},
  };
  for (const auto& [policy, warning] : cases) {
    const Outcome outcome =
        run_verbatim(simulation.bare + Words{"--initdata", "-", "--json"}, policy);
    EXPECT_EQ(warnings_in(outcome.out), warning) << policy << outcome.out << outcome.err;
  }
  EXPECT_CONTAINS(run_verbatim(simulation.bare + Words{"--initdata", "-"}, cases[3].first).out,
                  "; WARNING: policy_replaceable");
}

TEST(Verify, GivesEachFileOfAFleetItsResultInOrder) {
  const Simulation simulation;
  const std::string good = simulation.bare.back();
  const std::string forged = simulation.folder.write("forged", with_one_byte_changed(good, 0x140));
  const std::string newer = simulation.folder.write("newer", read_file(good).replace(0, 1, "\6"));
  const std::string absent = simulation.folder.path("absent");
  const Words command = simulation.complete + simulation.trust;
  const Words files = Words{absent, forged, newer} + Words(40, good);

  const Outcome json = run_verbatim(command + files + Words{"--json"});
  EXPECT_EQ(json.exit_code, 2);
  EXPECT_CONTAINS(json.err, "absent: cannot read");
  std::istringstream lines(json.out);
  std::string verdicts;
  for (const std::string& file : Words{good} + files) {
    std::string line;
    std::getline(lines, line);
    EXPECT_EQ(Json::parse(line).at("file").string(), file);
    verdicts += Json::parse(line).at("verdict").string().front();
  }
  EXPECT_EQ(verdicts, "auru" + std::string(40, 'a'));

  EXPECT_CONTAINS(run_verbatim(command + files).out,
                  "41 accepted, 1 rejected, 1 undecided, 1 unreadable");
  EXPECT_EQ(run_verbatim(command + Words{newer, forged}).exit_code, 1);
  EXPECT_EQ(run_verbatim(command + Words{newer}).exit_code, 3);
  const Outcome fine = run_verbatim(command + Words{good});
  EXPECT_EQ(fine.exit_code, 0);
  EXPECT_EQ(fine.err, "");
  const Outcome alone = run_verbatim({"verify", newer, "--json"});
  EXPECT_EQ(alone.exit_code, 3);
  EXPECT_EQ(Json::parse(alone.out).at("error").at("reason").string(), "report_version");
}

TEST(Verify, ShowsAFleetsProgressOnATerminal) {
  const Simulation simulation;
  const Descriptor terminal(posix_openpt(O_RDWR | O_NOCTTY));
  ASSERT_TRUE(terminal && unlockpt(terminal.get()) == 0);
  const Outcome outcome = run_program(
      Words{"bash", "-c", R"("$@" 2>"$0")", ptsname(terminal.get()), build_path("bin/verbatim")} +
      simulation.complete + simulation.trust + Words{simulation.bare.back()});
  EXPECT_EQ(outcome.exit_code, 0);
  std::string shown;
  for (char byte = 0; read(terminal.get(), &byte, 1) == 1;) shown += byte;
  EXPECT_CONTAINS(shown, "\rverified 1 of 2\r\x1B[K");
  EXPECT_FALSE(contains(outcome.out, "\r"));
}

TEST(Verify, AFileNameStaysOneWordInTheCommandThatItPrints) {
  const Simulation simulation;
  for (const char* name : {"a b$(echo c)", "it's\n`echo d`\x1B\xFF\\"}) {
    const std::string file = simulation.folder.write(name, read_file(simulation.bare.back()));
    const Json result = Json::parse(run_verbatim({"verify", file, "--json"}).out);
    // A shell function stands in for the program, so nothing is fetched.
    EXPECT_EQ(run_program(
                  {"bash", "-c",
                   "verbatim() { printf '<%s>' \"$@\"; }; " + result.at("fetch_command").string()})
                  .out,
              "<collateral><fetch><" + file + ">");
  }
}

TEST(Inspect, ShowsFieldsAsUnverifiedAndStartsAnExpectationsFile) {
  const Simulation simulation;
  const std::string file = simulation.folder.path("start.json");
  const Outcome text = run_verbatim({"inspect", simulation.bare.back(), "--write-expect", file});
  EXPECT_EQ(text.exit_code, 0);
  EXPECT_CONTAINS(text.out, "SEV-SNP report, UNVERIFIED");
  const Json json = Json::parse(run_verbatim({"inspect", simulation.bare.back(), "--json"}).out);
  EXPECT_FALSE(json.at("verified").boolean());
  EXPECT_EQ(json.at("fields").at("product").string(), "Milan");
  const Outcome outcome = run_verbatim(
      simulation.bare + simulation.trust +
      Words{"--collateral", simulation.out, "--expect", file, "--skip", "initdata,nonce"});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
  EXPECT_CONTAINS(outcome.out, "meets the minimum");
}

TEST(Inspect, AnAzureQuoteMeetsItsOwnExpectationsOnlyIfAVtpmIsExpected) {
  REQUIRE_SHARED_DATA();
  const std::string evidence = shared_path("attestation/tdx/v4-azure-json/evidence.json");
  const std::string expectations = run_verbatim({"inspect", evidence, "--write-expect", "-"}).out;
  const Words command = {"verify", evidence,     "--expect", "-",
                         "--at",   "2025-06-19", "--skip",   "revocation,tcb,nonce,initdata"};
  EXPECT_EQ(run_verbatim(command, expectations).exit_code, 3);
  const Outcome outcome = run_verbatim(command + Words{"--azure-vtpm"}, expectations);
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_CONTAINS(outcome.out, "as expected: MRTD, RTMR0, RTMR1, RTMR2");
}

}  // namespace
}  // namespace verbatim::testing
