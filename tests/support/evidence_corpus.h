#pragma once

#include <string>
#include <string_view>

#include "base/json.h"
#include "verifier/verify.h"

// The real evidence in ../shared/data/attestation, by the cases of its manifest.json.
namespace verbatim::testing {

std::string read_data(const std::string& path);

Json::Array cases_of(std::string_view kind);
Json::Array hardware_cases();  // SEV-SNP and TDX.
Json case_named(std::string_view kind, std::string_view name);
// A quote's statuses, each under one set of collateral.
Json::Array appraisals_of(const Json& test);

// Gives each check what the case has for it, and skips the others.
verifier::Context context_of(const Json& test);
verifier::Context context_of(const Json& test, const Json& appraisal);

std::string evidence_of(const Json& test);
verifier::Verification verify_case(const Json& test, const verifier::Context& context);

// For tests/oracle/go. `dated` is the case or one of its appraisals.
Json::Object question_for_oracle(const Json& test, const Json& dated, std::string_view evidence);

// False for malformed evidence too.
bool is_accepted(std::string_view evidence, const verifier::Context& context);

}  // namespace verbatim::testing
