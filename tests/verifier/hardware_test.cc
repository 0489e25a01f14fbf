// Reports and quotes that real processors signed, under the vendors' pinned roots.

#include <map>

#include "base/base64.h"
#include "base/hex.h"
#include "tests/support/evidence_corpus.h"
#include "tests/support/expect.h"
#include "tests/verifier/support.h"
#include "verifier/pem.h"
#include "verifier/render.h"
#include "verifier/simulator/layout.h"

namespace verbatim::testing {
namespace {

using namespace verifier;

std::map<std::string, std::string> as_map(const Json::Object& object) {
  std::map<std::string, std::string> members;
  for (const auto& [name, value] : object) members[name] = value.dump();
  return members;
}

TEST(Hardware, EveryValidCaseGetsItsVerdictAndFields) {
  REQUIRE_SHARED_DATA();
  const std::map<std::string, std::string> strict_failures = {{"debug", "debug:debug_allowed"},
                                                              {"vmpl", "vmpl:vmpl_mismatch"}};
  int count = 0;
  for (const Json& test : hardware_cases()) {
    if (test.at("verdict").string() != "valid") continue;
    SCOPED_TRACE(test.at("name").string());
    ++count;
    Context context = context_of(test);
    const Verification outcome = verify_case(test, context);
    EXPECT_EQ(as_map(outcome.fields), as_map(test.at("fields").object()));
    std::string failures;
    for (const Json& check : test.at("strict_policy_rejects").array()) {
      failures += strict_failures.at(check.string());
      context.skips.add(check.string());
    }
    EXPECT_EQ(checks_with(Result::kFail, outcome), failures);
    EXPECT_EQ(verify_case(test, context).checks.verdict(), Verdict::kAccepted);
  }
  EXPECT_EQ(count, 30);
}

TEST(Hardware, EveryInvalidCaseIsRejectedForItsReason) {
  REQUIRE_SHARED_DATA();
  int count = 0;
  for (const Json& test : hardware_cases()) {
    if (test.at("verdict").string() == "valid") continue;
    SCOPED_TRACE(test.at("name").string());
    ++count;
    const Verification outcome = verify_case(test, context_of(test));
    EXPECT_EQ(outcome.checks.verdict(), Verdict::kRejected);
    EXPECT_CONTAINS(checks_with(Result::kFail, outcome), ":" + test.at("reason").string());
  }
  EXPECT_EQ(count, 9);
}

TEST(Hardware, EachReportFindsItsOwnChainInOneMixedFolder) {
  REQUIRE_SHARED_DATA();
  Collateral everything;
  EXPECT_EQ(everything.add_path(shared_path("attestation")), std::vector<std::string>());
  for (const Json& test : cases_of("snp")) {
    if (test.at("verdict").string() != "valid") continue;
    SCOPED_TRACE(test.at("name").string());
    Context context = context_of(test);
    context.collateral = everything;
    context.skips.add("debug,vmpl");
    EXPECT_EQ(verify_case(test, context).checks.verdict(), Verdict::kAccepted);
  }
}

TEST(Hardware, AMissingLeafIsUndecidedAndSaysWhereToGetIt) {
  REQUIRE_SHARED_DATA();
  const Json test = case_named("snp", "v5-turin-aci");
  Context context = context_of(test);
  context.collateral = {};
  for (const char* path : {"amd", "snp/v5-turin-routex", "snp/v5-milan"}) {
    context.collateral.add_path(shared_path("attestation/") + path);
  }
  const Verification outcome = verify_case(test, context);
  EXPECT_EQ(outcome.checks.verdict(), Verdict::kUndecided);
  EXPECT_CONTAINS(outcome.checks[Check::kSignature].message,
                  "/vcek/v1/Turin/59790fb1c39f35c1?fmcSPL=1&blSPL=1&teeSPL=1&snpSPL=4&ucodeSPL=81");
}

TEST(Hardware, AmdsCrlsAreReadAsTheManifestSays) {
  REQUIRE_SHARED_DATA();
  const Json::Array cases = cases_of("amd_crl");
  for (const Json& test : cases) {
    const std::string& path = test.at("crl").string();
    const std::string folder = path.substr(0, path.rfind('/'));
    Collateral found;
    found.add(read_data(path));
    found.add(read_data(folder + "/ark.pem"));
    const Crl& crl = found.crls().at(0);
    EXPECT_TRUE(crl.is_signed_by(found.certificates().at(0))) << path;
    EXPECT_EQ(format_time(crl.validity().from), test.at("valid_from").string());
    EXPECT_EQ(format_time(crl.validity().until), test.at("valid_until").string());

    // The certificate that AMD revoked is not at hand, so the current one is given its serial.
    std::string ask = read_pem(read_data(folder + "/ask.pem")).at(0).bytes;
    EXPECT_FALSE(crl.lists(Certificate::parse(ask).value())) << path;
    for (const Json& serial : test.at("revoked_serials").array()) {
      ask.replace(ask.find(from_hex("a0030201020203")) + 7, 3, from_hex(serial.string()));
      EXPECT_TRUE(crl.lists(Certificate::parse(ask).value())) << path;
    }
  }
  EXPECT_EQ(cases.size(), 3U);
}

// Accepted from the first second that `dated` gives to the last, and at neither of its neighbours.
void expect_window(const Json& test, const Json& dated, Context context) {
  using namespace std::chrono_literals;
  const Time from = parse_time(dated.at("valid_from").string());
  const Time until = parse_time(dated.at("valid_until").string());
  for (const Time time : {from - 1s, from, until, until + 1s}) {
    context.time = time;
    EXPECT_EQ(is_accepted(evidence_of(test), context), time == from || time == until)
        << test.at("name").string() << " at " << format_time(time);
  }
}

TEST(Hardware, EveryValidCaseHoldsForJustTheTimeThatTheManifestGives) {
  REQUIRE_SHARED_DATA();
  for (const Json& test : hardware_cases()) {
    if (test.at("verdict").string() != "valid") continue;
    Context context = context_of(test);
    context.skips.add("revocation,debug,vmpl");
    expect_window(test, test, context);
    for (const Json& appraisal : appraisals_of(test)) {
      if (appraisal.at("tcb_status").string() != "UpToDate") continue;
      context = context_of(test, appraisal);
      context.skips.add("debug");
      expect_window(test, appraisal, context);
    }
  }
}

TEST(Hardware, EveryTdxAppraisalGetsItsStatusAndAdvisories) {
  REQUIRE_SHARED_DATA();
  int count = 0;
  for (const Json& test : cases_of("tdx")) {
    for (const Json& appraisal : appraisals_of(test)) {
      ++count;
      Context context = context_of(test, appraisal);
      context.skips.add("debug");
      const Verification outcome = verify_case(test, context);
      SCOPED_TRACE(test.at("name").string() + "\n" + to_text(outcome));
      const Json result = to_json(outcome);
      const std::string& status = appraisal.at("tcb_status").string();
      ASSERT_EQ(result.at("tcb_status").dump(), Json(status).dump());
      for (const auto& [key, value] : result.at("tcb").object()) {
        EXPECT_EQ(value.dump(), appraisal.at(key).dump()) << key;
      }
      EXPECT_EQ(outcome.checks[Check::kRevocation].result, Result::kPass);
      EXPECT_EQ(outcome.checks.verdict(),
                status == "UpToDate" ? Verdict::kAccepted : Verdict::kRejected);
    }
  }
  EXPECT_EQ(count, 13);
}

TEST(Hardware, EveryFormOfEvidenceGivesTheSameResult) {
  REQUIRE_SHARED_DATA();
  for (const Json& test : {case_named("snp", "v5-milan"), case_named("tdx", "v5-uptodate")}) {
    const std::string raw = evidence_of(test);
    const std::string url_safe = to_base64(raw, Base64Alphabet::kUrlSafe);
    const char* key = test.find("quote") != nullptr ? "quote" : "attestation_report";
    const std::string json = Json(Json::Object{{key, to_base64(raw)}}).dump();
    const Context context = context_of(test);
    for (const std::string& form :
         {to_hex(raw), "0x" + to_hex(raw).insert(60, "\r\n") + "\n",
          "\xEF\xBB\xBF" + to_base64(raw).insert(76, "\n"), url_safe.substr(0, url_safe.find('=')),
          json, to_base64(json), R"({"tee-evidence": {"primary_evidence": )" + json + "}}"}) {
      EXPECT_EQ(Json(to_json(verify(parse_evidence(form), context))).dump(),
                Json(to_json(verify_case(test, context))).dump());
    }
  }
}

TEST(Hardware, ACertificateTableServesAfterTheReportAndAsCollateral) {
  REQUIRE_SHARED_DATA();
  using simulator::little_endian;
  const Json test = case_named("snp", "v5-milan");
  const std::string leaf = read_data(test.at("leaf").string());
  const std::string table = from_hex("63da758de6644564adc5f4b93be8accd") + little_endian(48U) +
                            little_endian(static_cast<uint32_t>(leaf.size())) +
                            std::string(24, '\0') + leaf;
  Context context = context_of(test);
  context.collateral = {};
  context.collateral.add_path(shared_path("attestation/amd"));
  const std::string report = evidence_of(test);
  EXPECT_FALSE(is_accepted(report, context));
  EXPECT_TRUE(is_accepted(report + table, context));
  for (size_t size = 1; size < table.size(); ++size) {
    EXPECT_EQ(refusal([&] { return parse_evidence(report + table.substr(0, size)); }).reason(),
              "truncated");
  }
  context.collateral.add(table);
  EXPECT_TRUE(is_accepted(report, context));
}

TEST(Hardware, RealJsonEvidenceIsAuthenticWithTheLeafThatItCarries) {
  REQUIRE_SHARED_DATA();
  int count = 0;
  for (const Json& test : hardware_cases()) {
    if (test.find("evidence_json") == nullptr) continue;
    SCOPED_TRACE(test.at("name").string());
    ++count;
    Context context = context_of(test);
    context.collateral = {};
    context.collateral.add_path(shared_path("attestation/amd"));
    const Evidence evidence = parse_evidence(read_data(test.at("evidence_json").string()));
    if (evidence.vtpm) {
      context.expected.azure_vtpm = true;
      context.expected.report_data = parse_nonce(to_hex(evidence.vtpm->quote->nonce));
    }
    const Verification outcome = verify(evidence, context);
    EXPECT_EQ(outcome.checks.verdict(), Verdict::kAccepted) << to_text(outcome);
    EXPECT_EQ(as_map(outcome.fields), as_map(test.at("fields").object()));
  }
  EXPECT_EQ(count, 4);
}

TEST(Hardware, AFleetsOtherLeavesAreSetAsideButStillMakeACrowd) {
  REQUIRE_SHARED_DATA();
  const Json test = case_named("snp", "v5-milan");
  const Evidence evidence = parse_evidence(evidence_of(test));
  const std::string& chip_id = std::get<snp::Report>(evidence.hardware).chip_id;
  const std::string leaf = read_data(test.at("leaf").string());
  Context context = context_of(test);
  context.collateral = {};
  context.collateral.add_path(shared_path("attestation/amd"));
  const size_t issuers = context.collateral.certificates().size();
  for (char chip = 0; chip < 50; ++chip) {
    context.collateral.add(std::string(leaf).replace(leaf.find(chip_id), 2, {chip, 'x'}));
    EXPECT_EQ(verify(evidence, context).checks.verdict(),
              chip == 0 ? Verdict::kRejected : Verdict::kUndecided);
  }
  context.collateral.add(leaf);
  EXPECT_EQ(verify(evidence, context).checks.verdict(), Verdict::kAccepted);
  EXPECT_LE(trust_material_for(evidence, context).all.certificates().size(), issuers + 3);
}

TEST(Hardware, TheCacheIsNeverTakenToBeMeantForTheEvidence) {
  REQUIRE_SHARED_DATA();
  for (const Json& test :
       {case_named("snp", "other-chips-vcek"), case_named("snp", "other-products-chain"),
        case_named("snp", "stale-amd-crl"), case_named("tdx", "collateral-expired"),
        case_named("tdx", "collateral-of-another-fmspc")}) {
    Context context = context_of(test);
    std::swap(context.cache, context.collateral);
    const Verification outcome = verify_case(test, context);
    EXPECT_EQ(outcome.checks.verdict(), Verdict::kUndecided) << to_text(outcome);
    EXPECT_TRUE(outcome.lacks_collateral());
  }
}

}  // namespace
}  // namespace verbatim::testing
