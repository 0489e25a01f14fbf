#include "tests/support/evidence_corpus.h"

#include <stdexcept>

#include "base/error.h"
#include "base/hex.h"
#include "tests/support/files.h"

namespace verbatim::testing {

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

Json::Array appraisals_of(const Json& test) {
  const Json* appraisals = test.find("appraisals");
  return appraisals == nullptr ? Json::Array() : appraisals->array();
}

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

Context context_of(const Json& test, const Json& appraisal) {
  const Json::Object appraised = {{"verify_at", appraisal.at("verify_at")},
                                  {"collateral", appraisal.at("collateral")},
                                  {"quote", test.at("quote")},
                                  {"fields", test.at("fields")}};
  return context_of(appraised);
}

std::string evidence_of(const Json& test) {
  return read_data(test.at(test.find("quote") != nullptr ? "quote" : "report").string());
}

Verification verify_case(const Json& test, const Context& context) {
  return verify(parse_evidence(evidence_of(test)), context);
}

Json::Object question_for_oracle(const Json& test, const Json& dated, std::string_view evidence) {
  Json::Object json = {
      {"tee", test.at("kind")}, {"evidence", to_hex(evidence)}, {"at", dated.at("verify_at")}};
  for (const char* key : {"leaf", "intermediate", "root", "crl", "collateral"}) {
    if (const Json* path = dated.find(key)) {
      json.emplace_back(key, shared_path("attestation/" + path->string()));
    }
  }
  return json;
}

bool is_accepted(std::string_view evidence, const Context& context) {
  try {
    return verify(parse_evidence(evidence), context).checks.verdict() == Verdict::kAccepted;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace verbatim::testing
