#pragma once

#include <cstdint>
#include <string>

#include "verifier/simulator/authority.h"

// SIMULATED TDX evidence: Intel's formats under keys that were made a moment ago.
namespace verbatim::verifier::simulator {

struct TdxKeys {
  Key root = new_ec_key("P-256");
  Key intermediate = new_ec_key("P-256");
  Key pck = new_ec_key("P-256");
  Key tcb_signer = new_ec_key("P-256");
  Key attestation = new_ec_key("P-256");
};

struct TdxEvidence {
  std::string quote;
  std::string tcb_info;
  std::string qe_identity;
  // PEM.
  std::string root;
  std::string tcb_signer;
  std::string root_crl;
  std::string pck_crl;
};

struct DocumentRequest {
  Key key;
  Validity validity;
  std::string id;
  int evaluation_data_number = 18;
  // The statuses of the two levels. The SVNs of a new scenario just reach the first.
  std::string newest = "UpToDate";
  std::string older = "OutOfDate";
};

// What is to be signed. It starts out consistent, and a test spoils one member at a time.
struct TdxScenario {
  TdxScenario(const TdxKeys& keys, Time now);

  TdxEvidence sign() const;

  uint16_t version = 5;
  uint16_t body_type = 3;
  // The platform's levels need 5 and 3 in the third byte, and the module's 6 and 4 in the first.
  std::string tee_tcb_svn = "\6\1\5";
  std::string tee_tcb_svn2 = tee_tcb_svn;
  std::string mr_signer_seam;
  std::string seam_attributes;
  uint64_t td_attributes = 1U << 28;  // SEPT_VE_DISABLE
  std::string mr_td;
  std::string mr_config_id;
  std::string rtmr1;
  std::string report_data;
  std::string mr_servicetd;
  Key attestation_key;  // The one in the quote.
  Key quote_key;        // The one that signs it.
  Key attested_key;     // The one that the QE names.

  std::string qe_miscselect;
  std::string qe_attributes = "\x15";
  std::string qe_mr_signer;
  uint16_t qe_product = 2;
  uint16_t qe_svn = 4;  // The levels need 4 and 2.
  Key qe_report_key;

  // In the PCK certificate. The levels need 5 and 3 of each, and a PCESVN of 13 and 11.
  std::string sgx_svns = std::string(16, '\5');
  uint8_t pce_svn = 13;
  std::string fmspc = "SIMULA";
  std::string pce_id = std::string(2, '\0');

  CertificateRequest root;
  CertificateRequest intermediate;
  CertificateRequest pck;
  CertificateRequest tcb_signer;
  CrlRequest root_crl;
  CrlRequest pck_crl;
  DocumentRequest tcb_info;
  DocumentRequest qe_identity;
  std::string newest_module = "UpToDate";
};

}  // namespace verbatim::verifier::simulator
