#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "verifier/snp/product.h"

namespace verbatim::verifier::snp {

inline constexpr size_t kReportSize = 0x4A0;

// A VCEK belongs to one chip; a VLEK to a cloud provider, who loads it into many.
enum class SigningKey { kVcek, kVlek };

std::string_view name_of(SigningKey key);

struct Cpuid {
  uint8_t family;
  uint8_t model;
  uint8_t stepping;
};

struct FirmwareVersion {
  uint8_t build;
  uint8_t minor;
  uint8_t major;
};

// ATTESTATION_REPORT of AMD's SEV-SNP firmware ABI: well formed, but not yet authentic.
struct Report {
  uint32_t version;
  uint32_t guest_svn;
  uint64_t policy;
  uint32_t vmpl;
  std::string current_tcb;
  uint64_t platform_info;
  uint32_t key_info;
  SigningKey signing_key;
  std::string report_data;
  std::string measurement;
  std::string host_data;
  std::string id_key_digest;
  std::string author_key_digest;
  std::string report_id;
  std::string reported_tcb;
  std::optional<Cpuid> cpuid;  // From version 3.
  std::string chip_id;
  std::string committed_tcb;
  FirmwareVersion firmware;
  std::string launch_tcb;
  std::optional<uint64_t> launch_mit_vector;  // From version 5.
  std::optional<uint64_t> current_mit_vector;

  // The bytes as received: what is signed is never rebuilt from the fields.
  std::string signed_bytes;
  std::string signature_r;  // Big-endian.
  std::string signature_s;
  // Whether the bytes after the signature, which nothing signs, are all zero.
  bool signature_padding_is_zero;

  bool allows_migration_agent() const { return (policy >> 18 & 1) != 0; }
  bool allows_debug() const { return (policy >> 19 & 1) != 0; }
  bool chip_id_is_masked() const { return chip_id.find_first_not_of('\0') == chip_id.npos; }
  // Nothing if the report has no CPUID, or that of an unknown processor.
  std::optional<Product> product() const;
};

// Throws BadInput, or CannotDecide for a version that is too new.
Report parse_report(std::string_view bytes);

}  // namespace verbatim::verifier::snp
