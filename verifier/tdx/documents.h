#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "verifier/x509.h"

// The signed JSON of Intel's Provisioning Certification Service. Byte strings are raw.
namespace verbatim::verifier::tdx {

enum class Status {
  kUpToDate,
  kSwHardeningNeeded,
  kConfigurationNeeded,
  kConfigurationAndSwHardeningNeeded,
  kRelaunchAdvised,
  kRelaunchAdvisedConfigurationNeeded,
  kOutOfDate,
  kOutOfDateConfigurationNeeded,
  kRevoked,
  kNoMatch,  // Below every level that Intel lists.
};

// Intel's spelling, such as "UpToDate".
std::string_view name_of(Status status);
// Throws BadInput.
Status parse_status(std::string_view name);

// A status holds for whatever reaches all of its level's security version numbers (SVNs).
struct Level {
  // Only a platform's levels have these.
  std::string sgx_svns;
  std::string tdx_svns;
  // The PCESVN of a platform, or the ISVSVN of a module or an enclave.
  uint64_t svn;
  Status status;
  std::vector<std::string> advisories;
};

struct MaskedBytes {
  std::string value;
  std::string mask;

  bool matches(std::string_view bytes) const;
};

struct Identity {
  std::string mr_signer;
  MaskedBytes attributes;
  std::vector<Level> levels;  // Highest first, here and below.
};

// Well formed, but nobody need have vouched for it.
struct SignedDocument {
  std::string signed_bytes;  // As received. Every other member is read from these.
  std::string signature;
  std::string fingerprint;  // Of both.
  Validity validity;
  uint64_t evaluation_data_number;
};

struct TcbInfo : SignedDocument {
  std::string fmspc;
  std::string pce_id;
  Identity first_module;                // For major version 0, which has no levels of its own.
  std::map<uint8_t, Identity> modules;  // By major version.
  std::vector<Level> levels;
};

struct QeIdentity : SignedDocument {
  Identity enclave;
  MaskedBytes miscselect;
  uint64_t isv_prod_id;
};

template <typename Document>
using Documents = std::vector<std::shared_ptr<const Document>>;

// Null for any other file, the SGX documents of the same shape included. Throws BadInput for one
// that is damaged.
std::shared_ptr<const TcbInfo> parse_tcb_info(std::string_view file);
std::shared_ptr<const QeIdentity> parse_qe_identity(std::string_view file);

}  // namespace verbatim::verifier::tdx
