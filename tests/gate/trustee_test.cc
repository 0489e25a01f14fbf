// What `gate export --trustee` writes, in Verbatim's evaluator. test_trustee.py runs it in Trustee.

#include <fmt/core.h>

#include <array>

#include "base/base64.h"
#include "base/file.h"
#include "base/text.h"
#include "policy/rego/evaluator.h"
#include "policy/rego/value_json.h"
#include "tests/gate/world.h"

namespace verbatim::testing {
namespace {

class Trustee : public GateTest {
 protected:
  // The agent's Rego has no clock, so `now_` STANDS IN for Trustee's.
  std::string evaluate(const std::string& text, std::string_view rule, const std::string& input,
                       const std::string& data) {
    const std::array<std::string_view, 2> query = {"policy", rule};
    const std::string clock = fmt::format("{}000000000", now_.time_since_epoch().count());
    return rego::to_json(rego::Evaluator(rego::Policy(replaced(text, "time.now_ns()", clock)))
                             .query(query, rego::parse_json(input), rego::parse_json(data)));
  }

  // The default is that of Trustee's CPU policy. The function STANDS IN for Trustee's extension.
  std::string appraise(const std::string& claims, bool is_registered = true) {
    const Json message = Json::parse(read_file(path("out/reference-values.json")));
    EXPECT_EQ(message.at("version").string() + ' ' + message.at("type").string(), "0.1.0 sample");
    return evaluate(
        "package policy\nimport rego.v1\ndefault sourced_data := 0\n"
        "query_reference_value(name) := object.get(data.registered, name, null)\n" +
            read_file(path("out/attestation-rules.rego")),
        "sourced_data", claims,
        fmt::format(R"({{"registered":{}}})",
                    is_registered ? from_base64(message.at("payload").string()) : "{}"));
  }

  std::string release(const std::string& claims, const std::string& repository,
                      const std::string& status = "affirming") {
    return evaluate(
        read_file(path("out/resource-policy.rego")), "allow",
        fmt::format(
            R"({{"submods":{{"cpu0":{{"ear.status":"{}","ear.veraison.annotated-evidence":{}}}}}}})",
            status, claims),
        fmt::format(R"({{"plugin":"resource","resource-path":["{}","key","1"]}})", repository));
  }

  static std::string claims(std::string_view tee, std::string_view digest) {
    return fmt::format(R"({{"{}":{{}},"init_data":"{}"}})", tee, digest);
  }

  // Both files must give the same answer.
  bool passes(const std::string& claims) {
    const bool is_released = release(claims, "default") == "true";
    EXPECT_EQ(appraise(claims), is_released ? "2" : "96") << claims;
    return is_released;
  }

  void write_files(const Words& words = {}) const {
    ASSERT_EQ(run("export", Words{"--trustee", path("out")} + words).exit_code, 0);
  }

  Json registered() const {
    const Json message = Json::parse(read_file(path("out/reference-values.json")));
    return Json::parse(from_base64(message.at("payload").string()));
  }

  gate::Time now_ = verifier::current_time();
};

TEST_F(Trustee, ReleasesSecretsToAcceptedWorkloadsOnly) {
  accepted("web", document());
  accepted("api", document("a"));
  approved("waiting", document("b"));
  write_files();
  const std::string web = host_data_of(document());
  const std::string pcr =
      gate::sha256_of(std::string(32, '\0') + digest(HashAlgorithm::kSha256, document()));
  for (const std::string& good : {claims("snp", web), claims("tdx", web + std::string(32, '0')),
                                  claims("az-snp-vtpm", pcr), claims("az-tdx-vtpm", pcr)}) {
    EXPECT_EQ(appraise(good), "2") << good;
    EXPECT_EQ(appraise(good, false), "96") << good;
    EXPECT_EQ(release(good, "web"), "true") << good;
    EXPECT_EQ(release(good, "default"), "true") << good;
    EXPECT_EQ(release(good, "api"), "false") << good;
    EXPECT_EQ(release(good, "web", "warning"), "false") << good;
  }
  for (const std::string& bad :
       {claims("snp", host_data_of(document("b"))), claims("sample", web), claims("snp", pcr),
        claims("tdx", web), std::string(R"({"snp":{}})")}) {
    EXPECT_EQ(appraise(bad), "96") << bad;
    EXPECT_EQ(release(bad, "default"), "false") << bad;
  }
}

TEST_F(Trustee, AnEmptyGateOverwritesWhatWasRegistered) {
  write_files();
  EXPECT_EQ(registered().at("verbatim.default.init_data.snp").dump(), "[]");
  EXPECT_EQ(registered().find("snp_launch_measurement"), nullptr);
  EXPECT_EQ(appraise(claims("snp", host_data_of(document()))), "96");
  EXPECT_EQ(release(claims("snp", host_data_of(document())), "default"), "false");
}

TEST_F(Trustee, EndsARolloutAtItsTimeWithoutAnotherExport) {
  accepted("web", document());
  const gate::Time until = now_ + std::chrono::hours(1);
  settle({"web", "-", "--keep-old-until", verifier::format_time(until)}, document("a"));
  write_files();
  const std::string old = claims("snp", host_data_of(document()));
  now_ = until - std::chrono::seconds(1);
  EXPECT_TRUE(passes(old));
  now_ = until;
  EXPECT_FALSE(passes(old));
  EXPECT_TRUE(passes(claims("snp", host_data_of(document("a")))));
  // The rules that version 0.1.0 wrote read this list, and know no time.
  EXPECT_EQ(registered().at("verbatim.default.init_data.snp").array().size(), 1);
}

TEST_F(Trustee, ComparesAllRegistersOfOneGuest) {
  const auto hex = [](char digit, size_t size = 96) { return std::string(size, digit); };
  const auto tdx_guest = [&](char kernel, char line) {
    return fmt::format(R"({{"measurement":"{}","rtmr1":"{}","rtmr2":"{}"}})", hex('1'), hex(kernel),
                       hex(line));
  };
  accepted("web", document());
  accepted("snp", fmt::format(R"({{"measurement":"{}"}})", hex('a')));
  accepted("tdx",
           fmt::format(R"({{"measurements":[{},{}]}})", tdx_guest('2', '3'), tdx_guest('4', '5')));
  accepted("azure", fmt::format(R"({{"measurement":"{}","azure_vtpm":true,"pcrs":{{"4":"{}"}}}})",
                                hex('0'), hex('6', 64)));
  write_files();
  const std::string web = host_data_of(document());
  const auto snp = [&](char measurement) {
    return fmt::format(R"({{"snp":{{"measurement":"{}"}},"init_data":"{}"}})", hex(measurement),
                       web);
  };
  const auto tdx = [&](char kernel, char line) {
    return fmt::format(
        R"({{"tdx":{{"quote":{{"body":{{"mr_td":"{}","rtmr_1":"{}","rtmr_2":"{}"}}}}}},"init_data":"{}"}})",
        hex('1'), hex(kernel), hex(line), web + hex('0', 32));
  };
  const auto azure = [&](char pcr) {
    return fmt::format(
        R"({{"az-snp-vtpm":{{"measurement":"{}","tpm":{{"pcr04":"{}"}}}},"init_data":"{}"}})",
        hex('A', 64), hex(pcr, 64),
        gate::sha256_of(std::string(32, '\0') + digest(HashAlgorithm::kSha256, document())));
  };
  for (const std::string& good : {snp('a'), tdx('2', '3'), tdx('4', '5'), azure('6')})
    EXPECT_TRUE(passes(good)) << good;
  for (const std::string& bad : {snp('b'), snp('1'), tdx('2', '5'), azure('7'), claims("snp", web)})
    EXPECT_FALSE(passes(bad)) << bad;
  EXPECT_EQ(registered().at("snp_launch_measurement").dump(), "[\"" + hex('a') + "\"]");
  EXPECT_EQ(registered().at("rtmr_2").array().size(), 2);

  for (const char* name : {"snp", "tdx", "azure"}) settle({name, "--revoke"});
  write_files();
  EXPECT_FALSE(passes(snp('a')));
  EXPECT_EQ(registered().at("snp_launch_measurement").dump(), "[]");
}

TEST_F(Trustee, TakesTheSampleTeeOnlyWhenAsked) {
  accepted("web", document());
  const std::string sample =
      claims("sample", to_base64(digest(HashAlgorithm::kSha256, document())));
  write_files({"--insecure-sample-tee"});
  EXPECT_TRUE(passes(sample));
  write_files();
  EXPECT_FALSE(passes(sample));
  EXPECT_EQ(registered().at("verbatim.default.init_data.sample").dump(), "[]");
}

}  // namespace
}  // namespace verbatim::testing
