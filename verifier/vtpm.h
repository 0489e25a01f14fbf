#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/digest.h"
#include "verifier/check.h"
#include "verifier/expectations.h"

// In an Azure confidential VM the hardware attests to a paravisor, which keeps a TPM for the guest.
// REPORT_DATA names that TPM's key; the nonce and the init-data's digest are in the TPM's quote.
namespace verbatim::verifier {

// Well formed, but not yet authentic.
struct TpmQuote {
  std::string message;  // TPMS_ATTEST, as received.
  std::string signature;
  std::string nonce;
  std::string pcr_digest;
  std::map<unsigned, std::string> pcrs;  // Of the SHA-256 bank.
};

struct Vtpm {
  std::string runtime_claims;  // JSON, as received.
  HashAlgorithm claims_algorithm;
  std::string key_modulus;
  std::string key_exponent;
  std::optional<TpmQuote> quote;
};

struct HclReport {
  // Empty on TDX, where the quote comes separately.
  std::string snp_report;
  Vtpm vtpm;
};

bool is_hcl_report(std::string_view bytes);

// Both throw BadInput.
HclReport parse_hcl_report(std::string_view bytes);
TpmQuote parse_tpm_quote(std::string message, std::string signature,
                         const std::vector<std::string>& pcrs);

// Extends `signature` and `measurement` to the vTPM, and replaces `nonce` and `initdata`, if the
// evidence has a vTPM or should have one.
void appraise_vtpm(const std::optional<Vtpm>& vtpm, std::string_view report_data,
                   const Expectations& expected, Checklist& checks, std::vector<Warning>& warnings);

// The PCR that Azure's guest extends with its init-data's digest, and what it then holds.
inline constexpr unsigned kInitdataPcr = 8;
std::string initdata_pcr_for(const std::string& initdata_digest);

}  // namespace verbatim::verifier
