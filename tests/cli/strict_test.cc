// `verify --strict`, on a SIMULATED guest and SIMULATED SEV-SNP evidence.

#include "base/base64.h"
#include "base/file.h"
#include "base/text.h"
#include "tests/cli/json_lines.h"
#include "tests/support/expect.h"
#include "tests/support/measurement_cases.h"

namespace verbatim::testing {
namespace {

class StrictVerify : public ::testing::Test {
 protected:
  StrictVerify() {
    run_program({"python3", source_path("examples/simulated_guest.py"), path("guest")});
    add_shim({});
    run_verbatim(
        {"harden", source_path("examples/web/pod.yaml"), "-o", path("pod.yaml"), "--strict"});
  }

  std::string path(std::string_view name) const { return folder_.path(name); }

  void add_shim(const Words& more) const {
    run_verbatim(Words{"image", "add", path("guest/stock-initrd.img"), "-o",
                       path("guest/initrd.img"), "--accept-agent", "4.1.0"} +
                 more);
  }

  // Writes the expectations, and evidence of just that guest.
  void boot(const Words& more = {}) const {
    const Outcome measured =
        run_verbatim(Words{"measure", "--kata-config", path("guest/configuration.toml"), "--pod",
                           path("pod.yaml"), "--write-expect", path("expect.json"), "--json"} +
                     more);
    run_program({build_path("bin/verbatim-simulate-snp"), path("pod.yaml"), path("evidence"),
                 "--challenge", "abc", "--measurement",
                 json_lines(measured).at(0).at("measurement").string()});
  }

  Outcome verify(const Words& more) const {
    return run_verbatim(Words{"verify", path("evidence/request.json"), "--collateral",
                              path("evidence/collateral"), "--insecure-trust-root",
                              path("evidence/collateral/ark.pem"), "--expect", path("expect.json"),
                              "--initdata", path("pod.yaml"), "--challenge", "abc"} +
                        more);
  }

  // The exit code, and what stands.
  std::string decided(const Words& more = {}) const {
    const Outcome outcome = verify(Words{"--strict", "--json"} + more);
    std::string text = std::to_string(outcome.exit_code);
    const Json result = json_lines(outcome).at(0);
    EXPECT_EQ(result.find("public_key") != nullptr, outcome.exit_code == 0);
    if (result.find("obstacles") == nullptr) return text;
    for (const Json& obstacle : result.at("obstacles").array()) {
      if (obstacle.at("waived").is_null()) text += ' ' + obstacle.at("id").string();
    }
    return text;
  }

  Words waiving(const std::string& entry) const {
    return {"--baseline",
            folder_.write("baseline.json",
                          R"({"format": 1, "waived": [{"reason": "known", )" + entry + "}]}")};
  }

  TemporaryFolder folder_;
};

TEST_F(StrictVerify, AcceptsOnlyWithNoCheckSkipped) {
  boot();
  EXPECT_EQ(decided(), "0");
  EXPECT_EQ(decided({"--skip", "revocation"}), "1 check_skipped");
  EXPECT_EQ(decided({"--at", "2000-01-01"}), "1");
  EXPECT_EQ(decided({"--cmdline", "quiet"}), "1");
  EXPECT_EQ(verify(waiving(R"("id": "shim_absent")")).exit_code, 2);
}

TEST_F(StrictVerify, ABaselineWaivesWhatWeakensAGuest) {
  boot({"--cmdline", "quiet agent.log=debug"});
  EXPECT_EQ(verify({}).exit_code, 0);
  EXPECT_EQ(decided(), "1 cmdline_weakens");
  EXPECT_EQ(decided(waiving(R"("id": "cmdline_weakens", "subject": "nokaslr")")),
            "1 cmdline_weakens");
  EXPECT_EQ(decided(waiving(R"("id": "cmdline_weakens", "subject": "agent.log=debug")")), "0");
  EXPECT_EQ(
      run_verbatim(Words{"audit", path("pod.yaml")} + waiving(R"("id": "cmdline_weakens")")).err,
      "");

  boot({"--initrd", path("guest/stock-initrd.img")});
  EXPECT_EQ(decided(), "1 shim_absent");
  EXPECT_EQ(decided(waiving(R"("id": "shim_absent")")), "0");
  boot({"--initrd", path("guest/vmlinuz")});
  EXPECT_EQ(decided(), "1 shim_unknown");
}

TEST_F(StrictVerify, NoBaselineWaivesWhatVoidsAGuest) {
  boot({"--cmdline", "agent.debug_console"});
  EXPECT_EQ(verify({}).exit_code, 0);
  EXPECT_EQ(decided(waiving(R"("id": "cmdline_weakens")")), "1 cmdline_voids");
  EXPECT_CONTAINS(verify(Words{"--strict"} + waiving(R"("id": "cmdline_voids")")).err,
                  "can never be waived");
  add_shim({"--insecure-no-tee"});
  boot();
  EXPECT_EQ(decided(), "1 shim_insecure");

  add_shim({});
  write_file(path("pod.yaml"), read_file(source_path("examples/web/pod.yaml")));
  boot();
  EXPECT_EQ(verify({}).exit_code, 0);
  EXPECT_CONTAINS(decided(), " image_unchecked");
  run_verbatim({"audit", path("pod.yaml"), "--write-baseline", path("all.json")});
  EXPECT_EQ(
      decided({"--baseline", path("all.json")}),
      "1 container_any hooks_allowed hooks_allowed storage_unchecked storage_unchecked "
      "device_unchecked device_unchecked sandbox_unchecked sandbox_unchecked sandbox_unchecked");
}

TEST_F(StrictVerify, NoEntryOrFlagHidesAVoidGuest) {
  boot({"--cmdline", "agent.debug_console"});
  const Json guest = Json::parse(read_file(path("expect.json")));
  write_file(
      path("expect.json"),
      Json(Json::Object{{"measurements", Json::Array{guest.at("measurement"), guest}}}).dump());
  EXPECT_EQ(decided(), "1 cmdline_voids");
  EXPECT_CONTAINS(verify(Words{"--strict"} + waiving(R"("id": "cmdline_unknown")")).err,
                  "needs its subject");
  run_verbatim({"measure", "--kata-config", path("guest/configuration.toml"), "--write-expect",
                path("expect.json")});
  EXPECT_EQ(verify({"--skip", "measurement", "--cmdline", "quiet"}).exit_code, 1);
}

TEST_F(StrictVerify, ARollingUpgradeAcceptsEitherGuest) {
  boot({"--vcpus", "4"});
  const std::string first = read_file(path("expect.json"));
  boot();
  write_file(path("expect.json"), replaced(first, "{\n", "{\"product\": \"Milan\","));
  EXPECT_CONTAINS(verify({}).out, "the guest has 2 vCPUs and not 4");
  boot({"--append"});
  EXPECT_EQ(decided(), "0");
  EXPECT_CONTAINS(read_file(path("expect.json")), "\"product\": \"Milan\"");
  EXPECT_EQ(Json::parse(read_file(path("expect.json"))).at("measurements").array().size(), 2U);
}

TEST_F(StrictVerify, ARequestMustBindItsNonceKeyAndInitdata) {
  boot();
  const std::string request = read_file(path("evidence/request.json"));
  const std::array<const char*, 3> cases[] = {
      {R"("abc")", R"("abd")", "answers the challenge \"abd\""},
      {R"("kty":"SIMULATED")", R"("kty":"EC")", "another nonce, public key"},
      {R"(_evidence":"")", R"(_evidence":"{}")", "evidence of devices"},
      {"WORKERS=4", "WORKERS=5", "init-data is not what the guest was launched with"}};
  for (const auto& [from, to, message] : cases) {
    write_file(path("evidence/request.json"), replaced(request, from, to));
    const Outcome outcome = verify({});
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_CONTAINS(outcome.out, message);
  }
  // The evidence is elsewhere, and the key is still checked.
  const Json whole = Json::parse(replaced(request, R"("SIMULATED")", R"(["EC", true])"));
  const Json& evidence = whole.at("tee-evidence").at("primary_evidence");
  for (const auto& moved : {evidence.object().at(0), {"tee-evidence", evidence}}) {
    write_file(path("evidence/request.json"),
               Json(Json::Object{{"runtime-data", whole.at("runtime-data")}, moved}).dump());
    EXPECT_CONTAINS(verify({}).out, "FAIL       request");
  }
}

// The check `id`, as "RESULT REASON".
std::string check_of(const Words& arguments, std::string_view id) {
  const Json result = json_lines(run_verbatim(Words{"verify", "--json"} + arguments)).at(0);
  for (const Json& check : result.at("checks").array()) {
    if (check.at("id").string() == id)
      return check.at("result").string() + ' ' + check.at("reason").string();
  }
  return "absent";
}

TEST(RealRequest, BindsItsKeyAndNoOther) {
  REQUIRE_SHARED_DATA();
  const MeasurementCase genuine = measurement_case("kbs/azure-genoa");
  const std::string challenge =
      Json::parse(read_file(genuine.path("request"))).at("runtime-data").at("nonce").string();
  const Words given = {"--azure-vtpm", "--collateral", shared_path("attestation/amd/genoa"), "--at",
                       "2026-09-01"};
  for (const Words& nonce :
       {Words{"--challenge", challenge}, Words{"--nonce", to_hex(from_base64(challenge))},
        Words{"--nonce", genuine.expected().at("nonce").string()}}) {
    EXPECT_EQ(check_of(Words{genuine.path("request")} + given + nonce, "nonce"), "pass ok");
    EXPECT_EQ(check_of(Words{genuine.path("request")} + given + nonce, "request"), "pass ok");
    EXPECT_EQ(check_of(Words{measurement_case("kbs/other-key").path("request")} + given + nonce,
                       "request"),
              "fail request_not_bound");
  }
  EXPECT_EQ(check_of(Words{genuine.path("request")} + given, "nonce"), "undecided nonce_missing");
}

TEST(RealLog, MustReplayToItsQuote) {
  REQUIRE_SHARED_DATA();
  const TemporaryFolder folder;
  for (const MeasurementCase& test : cases_with_a_log()) {
    if (!test.has_file("quote")) continue;
    SCOPED_TRACE(test.name());
    std::string names;
    for (const Json& name : test.expected().at("mismatched").array()) {
      names += (names.empty() ? "" : ", ") + replaced(name.string(), "rtmr", "RTMR");
    }
    const Words given = {"--at", "2026-06-01", "--skip",
                         "revocation,tcb,measurement,nonce,initdata"};
    const Outcome outcome =
        run_verbatim(Words{"verify", test.path("quote"), "--event-log", test.path("log")} + given);
    EXPECT_EQ(outcome.exit_code, names.empty() ? 0 : 1) << outcome.out;
    EXPECT_CONTAINS(outcome.out, names.empty() ? "events replay to RTMR0, RTMR1, RTMR2, RTMR3"
                                               : "does not replay to " + names + '\n');

    // One that only the guest has sent changes no verdict.
    const std::string sent = folder.write(
        "evidence.json", Json(Json::Object{{"quote", to_base64(read_file(test.path("quote")))},
                                           {"cc_eventlog", to_base64(read_file(test.path("log")))}})
                             .dump());
    const Outcome attached = run_verbatim(Words{"verify", sent} + given);
    EXPECT_EQ(attached.exit_code, 0);
    EXPECT_CONTAINS(attached.out, names.empty() ? "events replay to" : "event_log_unusable");
    EXPECT_CONTAINS(run_verbatim({"inspect", sent}).out, "its event log\n  events");
  }
}

TEST(RealLog, IsShownByInspect) {
  REQUIRE_SHARED_DATA();
  const Outcome changed =
      run_verbatim({"inspect", measurement_case("aael/text-changed").path("log")});
  EXPECT_EQ(changed.exit_code, 1);
  EXPECT_CONTAINS(
      changed.out,
      "event 1             NOT WHAT WAS MEASURED: github.com/confidential-containers PullImage");
  const MeasurementCase test = measurement_case("aael/alibaba");
  const Json shown = json_lines(run_verbatim({"inspect", "--json", test.path("log")})).at(0);
  EXPECT_EQ(shown.at("fields").at("rtmr3").string(), test.expected().at("rtmr3").string());
  EXPECT_EQ(shown.at("events").array().back().at("digest").string(),
            test.expected().at("aael").array().back().at("digest").string());
}

TEST(RealAzure, GivesItsPcrs) {
  REQUIRE_SHARED_DATA();
  const MeasurementCase initdata = measurement_case("azure/pcr8-initdata");
  EXPECT_EQ(json_lines(run_verbatim({"digest", "--json", initdata.path("initdata")}))
                .at(0)
                .at("pcr8")
                .string(),
            initdata.expected().at("pcr8").string());
  const MeasurementCase old = measurement_case("azure/genoa-v0");
  const Json shown = json_lines(run_verbatim({"inspect", "--json", old.path("evidence")})).at(0);
  for (const auto& [index, value] : old.expected().at("pcrs").object()) {
    EXPECT_EQ(shown.at("vtpm").at("pcr" + index).string(), value.string());
  }
  EXPECT_EQ(check_of({old.path("evidence"), "--event-log",
                      measurement_case("tpm/ubuntu-2104").path("log")},
                     "event_log"),
            "fail event_log_mismatch");
}

}  // namespace
}  // namespace verbatim::testing
