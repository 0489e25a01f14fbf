// Reports that real processors signed, under the vendors' pinned roots.

#include <map>

#include "base/base64.h"
#include "base/hex.h"
#include "tests/support/expect.h"
#include "tests/verifier/support.h"
#include "verifier/render.h"
#include "verifier/simulator/layout.h"

namespace verbatim::testing {
namespace {

using namespace verifier;

std::string read_data(const std::string& path) { return read_shared("attestation/" + path); }

Json::Array cases_of(std::string_view kind) {
  Json::Array cases = Json::parse(read_data("manifest.json")).at("cases").array();
  std::erase_if(cases, [&](const Json& test) { return test.at("kind").string() != kind; });
  return cases;
}

Json::Array hardware_cases() {
  Json::Array cases = cases_of("snp");
  for (const Json& test : cases_of("tdx")) cases.push_back(test);
  return cases;
}

Json case_named(std::string_view kind, std::string_view name) {
  for (const Json& test : cases_of(kind)) {
    if (test.at("name").string() == name) return test;
  }
  throw std::runtime_error("no such case");
}

// Gives each check what the case has for it, and skips the others.
Context context_of(const Json& test) {
  Context context = {.roots = TrustRoots::pinned(),
                     .time = parse_time(test.at("verify_at").string())};
  for (const char* key : {"leaf", "intermediate", "root", "crl"}) {
    if (const Json* file = test.find(key)) context.collateral.add(read_data(file->string()));
  }
  const bool is_tdx = test.find("quote") != nullptr;
  if (const Json* folder = test.find("collateral")) {
    context.collateral.add_path(shared_path("attestation/" + folder->string()));
  } else if (test.find("crl") == nullptr) {
    context.skips.add(is_tdx ? "revocation,tcb" : "revocation");
  }
  if (const Json* fields = test.find("fields")) {
    context.expected.measurement = from_hex(fields->at(is_tdx ? "mr_td" : "measurement").string());
    context.expected.report_data = from_hex(fields->at("report_data").string());
  } else {
    context.skips.add("measurement,nonce,vmpl");
  }
  const Json* bound = test.find("bound_document");
  if (const Json* file = bound != nullptr ? &bound->at("file") : test.find("document")) {
    context.expected.initdata = initdata::read_source(read_data(file->string()), file->string());
  } else {
    context.skips.add("initdata");
  }
  return context;
}

std::string evidence_of(const Json& test) {
  return read_data(test.at(test.find("quote") != nullptr ? "quote" : "report").string());
}

Verification verify_case(const Json& test, const Context& context) {
  return verify(parse_evidence(evidence_of(test)), context);
}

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

TEST(Hardware, NoChangedByteIsAcceptedEvenWithEverythingSkipped) {
  REQUIRE_SHARED_DATA();
  const Json test = case_named("snp", "aci-v3-milan-policy");
  Context context = context_of(test);
  context.skips.add("revocation,tcb,debug,vmpl,measurement,nonce,initdata");
  const std::string report = read_data(test.at("report").string());
  ASSERT_EQ(verify(parse_evidence(report), context).checks.verdict(), Verdict::kAccepted);
  for (size_t offset = 0; offset < report.size(); ++offset) {
    std::string changed = report;
    changed[offset] = static_cast<char>(changed[offset] ^ 1 << offset % 8);
    try {
      const Verification outcome = verify(parse_evidence(changed), context);
      EXPECT_EQ(outcome.checks[Check::kSignature].result, Result::kFail) << offset;
      EXPECT_EQ(outcome.checks.verdict(), Verdict::kRejected) << offset;
    } catch (const Error& error) {
      // Only the first four bytes say what kind of file it is.
      EXPECT_TRUE(offset < 4 || error.reason().starts_with("report_")) << offset;
    }
  }
}

TEST(Hardware, EveryTruncationAndAnyExtensionIsRefused) {
  REQUIRE_SHARED_DATA();
  const std::string report = read_data("snp/aci-v3-milan-policy/report.bin");
  for (size_t size = 0; size < report.size(); ++size) {
    EXPECT_EQ(refusal([&] { return parse_evidence(report.substr(0, size)); }).reason(),
              "report_size");
  }
  EXPECT_EQ(refusal([&] { return parse_evidence(report + '\0'); }).reason(), "truncated");
}

TEST(Hardware, AmdsCrlsAreReadAsTheManifestSays) {
  REQUIRE_SHARED_DATA();
  const Json::Array cases = cases_of("amd_crl");
  for (const Json& test : cases) {
    const std::string& path = test.at("crl").string();
    Collateral found;
    found.add(read_data(path));
    found.add(read_data(path.substr(0, path.rfind('/')) + "/ark.pem"));
    const Crl& crl = found.crls().at(0);
    EXPECT_TRUE(crl.is_signed_by(found.certificates().at(0))) << path;
    EXPECT_EQ(format_time(crl.validity().from), test.at("valid_from").string());
    EXPECT_EQ(format_time(crl.validity().until), test.at("valid_until").string());
  }
  EXPECT_EQ(cases.size(), 3U);
}

TEST(Hardware, EveryTdxAppraisalGetsItsStatusAndAdvisories) {
  REQUIRE_SHARED_DATA();
  int count = 0;
  for (const Json& test : cases_of("tdx")) {
    if (test.find("appraisals") == nullptr) continue;
    for (const Json& appraisal : test.at("appraisals").array()) {
      ++count;
      Context context = {.roots = TrustRoots::pinned(),
                         .time = parse_time(appraisal.at("verify_at").string())};
      context.collateral.add_path(
          shared_path("attestation/" + appraisal.at("collateral").string()));
      context.skips.add("debug,measurement,nonce,initdata");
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

bool is_accepted(std::string_view evidence, const Context& context) {
  try {
    return verify(parse_evidence(evidence), context).checks.verdict() == Verdict::kAccepted;
  } catch (const Error&) {
    return false;
  }
}

class RealQuote : public ::testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(Hardware, RealQuote,
                         ::testing::Values("v4-uptodate-phala", "v5-uptodate"));

TEST_P(RealQuote, NoChangedByteOrTruncationIsAcceptedEvenWithEverythingSkipped) {
  REQUIRE_SHARED_DATA();
  const Json test = case_named("tdx", GetParam());
  Context context = context_of(test);
  context.skips.add("revocation,tcb,debug,vmpl,measurement,nonce,initdata");
  const std::string quote =
      evidence_of(test).substr(0, test.at("fields").at("quote_length").unsigned_integer());
  ASSERT_TRUE(is_accepted(quote, context));
  for (size_t offset = 0; offset < quote.size(); ++offset) {
    std::string changed = quote;
    changed[offset] = static_cast<char>(changed[offset] ^ 1 << offset % 8);
    // Nothing signs the line breaks of the PEM, or the NUL after it.
    const bool is_armour =
        offset + 1 == quote.size() || (offset > quote.find("-----BEGIN") && quote[offset] == '\n');
    EXPECT_TRUE(is_armour || !is_accepted(changed, context)) << offset;
    EXPECT_EQ(refusal([&] { return parse_evidence(quote.substr(0, offset)); }).reason(),
              offset < 8 ? "report_size" : "truncated")
        << offset;
  }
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
          json, to_base64(json)}) {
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
