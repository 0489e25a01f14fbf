#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"
#include "verifier/tdx/pck.h"
#include "verifier/x509.h"

namespace verbatim::verifier::tdx {

// The TD quote body: what the TDX module says of itself and the guest.
struct Body {
  std::string tee_tcb_svn;
  std::string mr_seam;
  std::string mr_signer_seam;
  std::string seam_attributes;
  std::string td_attributes;
  std::string xfam;
  std::string mr_td;
  std::string mr_config_id;
  std::string mr_owner;
  std::string mr_owner_config;
  std::array<std::string, 4> rtmrs;
  std::string report_data;
  // From TDX 1.5; otherwise empty.
  std::string tee_tcb_svn2;
  std::string mr_servicetd;

  bool attribute(unsigned bit) const { return (td_attributes.at(bit / 8) >> bit % 8 & 1) != 0; }
};

// The report of the Quoting Enclave (QE), which holds the attestation key.
struct EnclaveReport {
  std::string signed_bytes;
  std::string miscselect;
  std::string attributes;
  std::string mr_signer;
  uint16_t isv_prod_id;
  uint16_t isv_svn;
  std::string report_data;
};

struct PckChain {
  Certificate leaf;
  Certificate intermediate;
  Certificate root;
};

// An ECDSA quote of version 4 or 5: well formed, but not yet authentic.
struct Quote {
  uint16_t version;
  std::optional<uint16_t> body_type;  // From version 5.
  Body body;
  std::string signed_bytes;  // The header and the body, as received.
  std::string signature;
  std::string attestation_key;
  EnclaveReport qe_report;
  std::string qe_report_signature;
  std::string qe_authentication_data;
  PckChain chain;
  std::optional<Platform> platform;

  size_t size;
  // Nothing signs what follows a quote. Guests return whole buffers, so zeros are usual.
  size_t trailing_size;
  bool trailing_is_zero;
};

// Whether `bytes` begin as a TDX quote does, which no SEV-SNP report can.
bool is_quote(std::string_view bytes);

// Throws BadInput, or CannotDecide for a kind of quote that is not supported.
Quote parse_quote(std::string_view bytes);

// What the quote and its PCK certificate claim.
Json::Object fields_of(const Quote& quote);

}  // namespace verbatim::verifier::tdx
