#include "verifier/vtpm.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/byte_reader.h"
#include "base/hex.h"
#include "base/json.h"
#include "verifier/appraise.h"
#include "verifier/evidence_text.h"
#include "verifier/public_key.h"
#include "verifier/snp/report.h"

namespace verbatim::verifier {
namespace {

constexpr size_t kPcrSize = 32;

void require(bool condition, std::string_view fault) {
  if (!condition) throw BadInput("vtpm_format", std::string(fault));
}

void read_attestation_key(Vtpm& vtpm) {
  const Json claims = Json::parse(vtpm.runtime_claims);
  for (const Json& key : claims.at("keys").array()) {
    if (key.at("kid").string() != "HCLAkPub") continue;
    vtpm.key_modulus = from_any_base64(key.at("n").string());
    vtpm.key_exponent = from_any_base64(key.at("e").string());
    return;
  }
  require(false, "there is no key named HCLAkPub");
}

// A TPM2B.
std::string_view sized(ByteReader& reader, std::string_view field) {
  const auto size = reader.big_endian<uint16_t>(field);
  return reader.bytes(size, field);
}

std::optional<Finding> signature_fault(const Vtpm& vtpm, std::string_view report_data) {
  std::string claims_digest = digest(vtpm.claims_algorithm, vtpm.runtime_claims);
  claims_digest.resize(report_data.size(), '\0');
  if (claims_digest != report_data) {
    return fail("vtpm_key_binding",
                "REPORT_DATA is not the digest of the claims that name the vTPM's key");
  }
  if (!vtpm.quote) return std::nullopt;
  if (!PublicKey::from_rsa(vtpm.key_modulus, vtpm.key_exponent)
           .verifies_rsa_sha256(vtpm.quote->message, vtpm.quote->signature)) {
    return fail("vtpm_signature", "the vTPM's key did not sign the TPM quote");
  }
  std::string values;
  for (const auto& pcr : vtpm.quote->pcrs) values += pcr.second;
  if (digest(HashAlgorithm::kSha256, values) != vtpm.quote->pcr_digest) {
    return fail("vtpm_pcr_digest", "the PCR values are not those that the TPM quote covers");
  }
  return std::nullopt;
}

Finding not_quoted(unsigned index) {
  return undecided("vtpm_pcr_missing", fmt::format("give a TPM quote that covers PCR {}", index));
}

Finding check_pcrs(const TpmQuote& quote, const Expectations& expected) {
  Finding finding = pass("the paravisor and the PCRs are as expected");
  for (const auto& [index, value] : expected.pcrs) {
    const auto quoted = quote.pcrs.find(index);
    if (quoted == quote.pcrs.end()) {
      finding = not_quoted(index);
    } else if (quoted->second != value) {
      return fail("pcr_mismatch", fmt::format("PCR {} is {}, not {}", index, to_hex(quoted->second),
                                              to_hex(value)));
    }
  }
  return finding;
}

Finding check_initdata_pcr(const TpmQuote& quote, const Expectations& expected) {
  if (!quote.pcrs.contains(kInitdataPcr)) return not_quoted(kInitdataPcr);
  return check_initdata("PCR 8", quote.pcrs.at(kInitdataPcr), expected, initdata_pcr_for);
}

void keep_worse(Finding& finding, Finding other) {
  if (other.result > finding.result) finding = std::move(other);
}

}  // namespace

std::string initdata_pcr_for(const std::string& initdata_digest) {
  return initdata::azure_pcr_for(initdata_digest);
}

bool is_hcl_report(std::string_view bytes) { return bytes.starts_with("HCLA"); }

HclReport parse_hcl_report(std::string_view bytes) {
  constexpr uint32_t kSnp = 2;
  constexpr uint32_t kTdx = 4;
  constexpr std::array kHashTypes = {HashAlgorithm::kSha256, HashAlgorithm::kSha384,
                                     HashAlgorithm::kSha512};
  require(is_hcl_report(bytes), "offset 0x0: an HCL report starts with \"HCLA\"");
  ByteReader reader(bytes);
  reader.skip(32, "the HCL header");
  const std::string_view hardware = reader.bytes(snp::kReportSize, "the hardware's report");
  reader.skip(8, "the runtime data's size and version");
  const auto type = reader.little_endian<uint32_t>("the report type");
  const auto hash_type = reader.little_endian<uint32_t>("the hash type");
  const auto claims_size = reader.little_endian<uint32_t>("the runtime claims' size");
  require(type == kSnp || type == kTdx, "offset 0x4c8: the report is neither SEV-SNP nor TDX");
  require(hash_type >= 1 && hash_type <= kHashTypes.size(), "offset 0x4cc: unknown hash type");

  HclReport report = {
      .snp_report = std::string(type == kSnp ? hardware : ""),
      .vtpm = {.runtime_claims = std::string(reader.bytes(claims_size, "the runtime claims")),
               .claims_algorithm = kHashTypes.at(hash_type - 1)}};
  within("the runtime claims", [&] { read_attestation_key(report.vtpm); });
  return report;
}

TpmQuote parse_tpm_quote(std::string message, std::string signature,
                         const std::vector<std::string>& pcrs) {
  constexpr uint32_t kGeneratedByTpm = 0xFF544347;
  constexpr uint16_t kAttestQuote = 0x8018;
  constexpr uint16_t kSha256Bank = 0x000B;
  TpmQuote quote = {.message = std::move(message), .signature = std::move(signature)};
  ByteReader reader(quote.message);
  // The key signs outside data too, but never data that starts like this.
  require(reader.big_endian<uint32_t>("magic") == kGeneratedByTpm &&
              reader.big_endian<uint16_t>("type") == kAttestQuote,
          "offset 0x0: the message is not a quote that a TPM generated");
  sized(reader, "qualifiedSigner");
  quote.nonce = sized(reader, "extraData");
  reader.skip(25, "clockInfo and firmwareVersion");
  require(reader.big_endian<uint32_t>("the number of banks") == 1 &&
              reader.big_endian<uint16_t>("the bank") == kSha256Bank,
          "the quote is not of the SHA-256 bank alone");
  const auto selection_size = reader.big_endian<uint8_t>("sizeofSelect");
  const std::string_view selection = reader.bytes(selection_size, "pcrSelect");
  quote.pcr_digest = sized(reader, "pcrDigest");
  reader.expect_end("the TPM quote");

  // The signed selection says which PCR each value is. Its place in the list does not.
  for (unsigned index = 0; index < 8 * selection.size(); ++index) {
    if ((selection[index / 8] >> index % 8 & 1) == 0) continue;
    const size_t next = quote.pcrs.size();
    require(next < pcrs.size() && pcrs[next].size() == kPcrSize,
            fmt::format("PCR {} is selected, but has no value of 32 bytes", index));
    quote.pcrs.emplace(index, pcrs[next]);
  }
  require(quote.pcrs.size() == pcrs.size(), "there are more values than selected PCRs");
  return quote;
}

void appraise_vtpm(const std::optional<Vtpm>& vtpm, std::string_view report_data,
                   const Expectations& expected, Checklist& checks,
                   std::vector<Warning>& warnings) {
  if (!vtpm && !expected.azure_vtpm && expected.pcrs.empty()) return;
  if (const auto fault = vtpm ? signature_fault(*vtpm, report_data) : std::nullopt) {
    keep_worse(checks[Check::kSignature], *fault);
  }
  if (!vtpm || !vtpm->quote) {
    const Finding missing =
        undecided("vtpm_quote_missing",
                  "on Azure this is bound through a vTPM; give the evidence with its TPM quote");
    checks[Check::kNonce] = checks[Check::kInitdata] = missing;
    if (!expected.pcrs.empty()) keep_worse(checks[Check::kMeasurement], missing);
    return;
  }

  const TpmQuote& quote = *vtpm->quote;
  std::string nonce = quote.nonce;
  nonce.resize(std::max(nonce.size(), report_data.size()), '\0');
  checks[Check::kNonce] = check_nonce("the TPM quote's extraData", nonce, expected);
  checks[Check::kInitdata] = check_initdata_pcr(quote, expected);
  keep_worse(checks[Check::kMeasurement], check_pcrs(quote, expected));
  if (!expected.azure_vtpm) {
    // Any guest can put a key of its own into REPORT_DATA and play the vTPM. Evidence that could
    // choose to be read this way would escape HOST_DATA and the nonce.
    const Finding unexpected = undecided(
        "vtpm_not_expected",
        "only a vTPM says so; if the measurement is that of Azure's paravisor, give --azure-vtpm");
    keep_worse(checks[Check::kNonce], unexpected);
    keep_worse(checks[Check::kInitdata], unexpected);
    if (!expected.pcrs.empty()) keep_worse(checks[Check::kMeasurement], unexpected);
  } else if (expected.pcrs.empty()) {
    warnings.push_back({"pcrs_not_pinned",
                        "the measurement covers only the paravisor; expect \"pcrs\" to pin the "
                        "guest, which can write anything to PCR 8"});
  }
}

}  // namespace verbatim::verifier
