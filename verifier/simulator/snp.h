#pragma once

#include <cstdint>
#include <string>

#include "verifier/simulator/authority.h"
#include "verifier/snp/product.h"
#include "verifier/snp/report.h"

// SIMULATED SEV-SNP evidence: AMD's formats under keys that were made a moment ago.
namespace verbatim::verifier::simulator {

struct SnpKeys {
  Key root = new_rsa_key();
  Key intermediate = new_rsa_key();
  Key leaf = new_ec_key("P-384");
};

struct SnpEvidence {
  std::string report;
  // PEM.
  std::string root;
  std::string intermediate;
  std::string leaf;
  std::string crl;
};

// What is to be signed. It starts out consistent, and a test spoils one member at a time.
struct SnpScenario {
  SnpScenario(const SnpKeys& keys, Time now, snp::Product product = snp::Product::kMilan,
              snp::SigningKey kind = snp::SigningKey::kVcek);

  // Sets the leaf's extension at `arc` below AMD's own, such as "3.8" for the microcode level.
  void set_leaf_extension(std::string_view arc, const std::string& value);

  SnpEvidence sign() const;

  uint32_t version = 5;
  uint64_t policy = 0x30000;  // SMT allowed, and the bit that is always set.
  uint32_t vmpl = 0;
  uint32_t signature_algorithm = 1;
  uint64_t platform_info = 0;
  uint32_t key_info;
  std::string report_data;
  std::string measurement;
  std::string host_data;
  std::string reported_tcb;
  std::string launch_tcb;
  std::string cpuid;
  std::string chip_id;
  Key report_key;

  CertificateRequest root;
  CertificateRequest intermediate;
  CertificateRequest leaf;
  CrlRequest crl;
};

}  // namespace verbatim::verifier::simulator
