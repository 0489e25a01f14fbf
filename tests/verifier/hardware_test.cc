// Reports that real processors signed, under AMD's pinned roots.

#include <map>

#include "base/hex.h"
#include "tests/support/expect.h"
#include "tests/verifier/support.h"

namespace verbatim::testing {
namespace {

using namespace verifier;

std::string read_data(const std::string& path) { return read_shared("attestation/" + path); }

Json::Array snp_cases() {
  Json::Array cases = Json::parse(read_data("manifest.json")).at("cases").array();
  std::erase_if(cases, [](const Json& test) { return test.at("kind").string() != "snp"; });
  return cases;
}

Json snp_case(std::string_view name) {
  for (const Json& test : snp_cases()) {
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
  if (test.find("crl") == nullptr) context.skips.add("revocation");
  if (const Json* fields = test.find("fields")) {
    context.expected.measurement = from_hex(fields->at("measurement").string());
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

Verification verify_case(const Json& test, const Context& context) {
  return verify(parse_evidence(read_data(test.at("report").string())), context);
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
  for (const Json& test : snp_cases()) {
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
  EXPECT_EQ(count, 19);
}

TEST(Hardware, EveryInvalidCaseIsRejectedForItsReason) {
  REQUIRE_SHARED_DATA();
  int count = 0;
  for (const Json& test : snp_cases()) {
    if (test.at("verdict").string() == "valid") continue;
    SCOPED_TRACE(test.at("name").string());
    ++count;
    const Verification outcome = verify_case(test, context_of(test));
    EXPECT_EQ(outcome.checks.verdict(), Verdict::kRejected);
    EXPECT_CONTAINS(checks_with(Result::kFail, outcome), ":" + test.at("reason").string());
  }
  EXPECT_EQ(count, 6);
}

TEST(Hardware, EachReportFindsItsOwnChainInOneMixedFolder) {
  REQUIRE_SHARED_DATA();
  Collateral everything;
  EXPECT_EQ(everything.add_path(shared_path("attestation")), std::vector<std::string>());
  for (const Json& test : snp_cases()) {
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
  const Json test = snp_case("v5-turin-aci");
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
  const Json test = snp_case("aci-v3-milan-policy");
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
      EXPECT_TRUE(error.reason().starts_with("report_")) << offset;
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
  EXPECT_EQ(refusal([&] { return parse_evidence(report + '\0'); }).reason(), "report_size");
}

}  // namespace
}  // namespace verbatim::testing
