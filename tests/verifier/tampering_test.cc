// Real evidence and collateral, changed one byte at a time, with every check skipped that can be.
// One bit of each byte is flipped, in a sample of each kind. With VERBATIM_EXHAUSTIVE set, every
// bit is, in every report and quote, which takes minutes.

#include <cstdlib>
#include <functional>
#include <iostream>
#include <set>

#include "base/hex.h"
#include "tests/support/evidence_corpus.h"
#include "tests/support/expect.h"
#include "verifier/evidence_text.h"

namespace verbatim::testing {
namespace {

using namespace verifier;

constexpr std::string_view kAllThatCanBeSkipped =
    "revocation,tcb,debug,vmpl,measurement,nonce,initdata";

bool is_exhaustive() { return std::getenv("VERBATIM_EXHAUSTIVE") != nullptr; }

// The offsets at which `accepts` takes `bytes` with a bit flipped. It must take them as they are.
std::set<size_t> tolerated_changes(std::string bytes,
                                   const std::function<bool(const std::string&)>& accepts) {
  EXPECT_TRUE(accepts(bytes));
  std::set<size_t> offsets;
  for (size_t offset = 0; offset < bytes.size(); ++offset) {
    const char original = bytes[offset];
    for (size_t bit = 0; bit < 8; ++bit) {
      if (bit != offset % 8 && !is_exhaustive()) continue;
      bytes[offset] = static_cast<char>(original ^ 1 << bit);
      if (accepts(bytes)) offsets.insert(offset);
    }
    bytes[offset] = original;
  }
  return offsets;
}

// Without what follows a quote, which nothing signs.
std::string bare_evidence_of(const Json& test) {
  const Json* size = test.at("fields").find("quote_length");
  return evidence_of(test).substr(0, size != nullptr ? size->unsigned_integer() : SIZE_MAX);
}

void expect_no_change_accepted(std::string_view kind, const std::set<std::string>& sample) {
  size_t count = 0;
  size_t bytes = 0;
  for (const Json& test : cases_of(kind)) {
    const std::string& name = test.at("name").string();
    if (test.at("verdict").string() != "valid" || !(is_exhaustive() || sample.contains(name))) {
      continue;
    }
    Context context = context_of(test);
    context.skips.add(kAllThatCanBeSkipped);
    const std::string evidence = bare_evidence_of(test);
    for (const size_t offset : tolerated_changes(
             evidence, [&](const std::string& changed) { return is_accepted(changed, context); })) {
      // Nothing signs the line breaks of a quote's PEM, or the NUL after it.
      EXPECT_TRUE(offset > evidence.find("-----BEGIN") &&
                  (evidence[offset] == '\n' || evidence[offset] == '\0'))
          << name << " at offset " << offset;
    }
    ++count;
    bytes += evidence.size();
  }
  EXPECT_GE(count, sample.size());
  std::cout << "changed each of " << bytes << " bytes in " << count << " files\n";
}

TEST(Tampering, NoChangedByteOfAReportIsAccepted) {
  REQUIRE_SHARED_DATA();
  expect_no_change_accepted("snp", {"v2-milan-aci", "v3-genoa", "v3-milan-vlek", "v5-turin-aci"});
}

TEST(Tampering, NoChangedByteOfAQuoteIsAccepted) {
  REQUIRE_SHARED_DATA();
  expect_no_change_accepted("tdx", {"v4-uptodate-phala", "v5-uptodate"});
}

TEST(Tampering, EveryTruncationOfEveryReportAndQuoteIsBadInput) {
  REQUIRE_SHARED_DATA();
  for (const Json& test : hardware_cases()) {
    if (test.at("verdict").string() != "valid") continue;
    const std::string evidence = bare_evidence_of(test);
    for (size_t size = 0; size < evidence.size(); ++size) {
      // Eight bytes tell a quote from a report.
      ASSERT_EQ(refusal([&] { return parse_evidence(evidence.substr(0, size)); }).reason(),
                size >= 8 && test.at("kind").string() == "tdx" ? "truncated" : "report_size")
          << test.at("name").string() << " at " << size;
    }
  }
}

TEST(Tampering, NoChangedByteOfWhatAVtpmSignsIsAccepted) {
  REQUIRE_SHARED_DATA();
  const Json test = case_named("tdx", "v4-azure-json");
  const Json json = Json::parse(read_data(test.at("evidence_json").string()));
  const Json& tpm = json.at("tpm_quote");
  const std::string hcl = bytes_of(json.at("hcl_report"));
  const std::string claims = parse_hcl_report(hcl).vtpm.runtime_claims;
  std::map<std::string, std::string> parts = {{"claims", claims},
                                              {"message", bytes_of(tpm.at("message"))},
                                              {"signature", bytes_of(tpm.at("signature"))}};
  for (const Json& pcr : tpm.at("pcrs").array()) parts["pcrs"] += bytes_of(pcr);
  Context context = context_of(test);
  context.skips.add(kAllThatCanBeSkipped);

  for (const auto& part : parts) {
    const auto accepts = [&](const std::string& changed) {
      auto given = parts;
      given[part.first] = changed;
      Json::Array pcrs;
      for (size_t at = 0; at < given["pcrs"].size(); at += 32) {
        pcrs.emplace_back(to_hex(given["pcrs"].substr(at, 32)));
      }
      const Json::Object quote = {{"message", to_hex(given["message"])},
                                  {"signature", to_hex(given["signature"])},
                                  {"pcrs", pcrs}};
      const std::string report = hcl.substr(0, hcl.find(claims)) + given["claims"];
      const Json evidence = Json::Object{
          {"tpm_quote", quote}, {"hcl_report", to_hex(report)}, {"td_quote", json.at("td_quote")}};
      return is_accepted(evidence.dump(), context);
    };
    EXPECT_EQ(tolerated_changes(part.second, accepts), std::set<size_t>()) << part.first;
  }
}

TEST(Tampering, NoChangedByteOfIntelsDocumentsIsAccepted) {
  REQUIRE_SHARED_DATA();
  const Json test = case_named("tdx", "v4-uptodate-phala");
  const Json appraisal = appraisals_of(test).at(0);
  const std::string folder = appraisal.at("collateral").string() + '/';
  const Evidence evidence = parse_evidence(evidence_of(test));
  for (const auto& names : {std::pair("tcb_info.json", "qe_identity.json"),
                            std::pair("qe_identity.json", "tcb_info.json")}) {
    Context others = context_of(test, appraisal);
    others.collateral = {};
    for (const char* name :
         {names.second, "tcb_signing_chain.pem", "pck_crl.der", "root_ca_crl.der"}) {
      others.collateral.add(read_data(folder + name));
    }
    const std::string document = read_data(folder + names.first);
    const auto accepts = [&](const std::string& changed) {
      Context context = others;
      static_cast<void>(refusal([&] { return context.collateral.add(changed); }));
      return verify(evidence, context).checks.verdict() == Verdict::kAccepted;
    };
    // The case of the signature's hexadecimal digits means nothing.
    for (const size_t offset : tolerated_changes(document, accepts)) {
      EXPECT_GT(offset, document.rfind("\"signature\"")) << names.first;
    }
  }
}

}  // namespace
}  // namespace verbatim::testing
