#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "verifier/tdx/documents.h"
#include "verifier/x509.h"

namespace verbatim::verifier {

// Certificates, revocation lists and Intel's signed documents from anywhere, the host included.
// Being here earns no trust.
class Collateral {
 public:
  // Adds what a file holds, and returns whether that was anything: DER, PEM, an SEV-SNP
  // certificate table, TCB info, a QE identity or dcap-qvl's bundle of them. Throws BadInput,
  // adding nothing, if it is damaged.
  bool add(std::string_view file);
  void add(const Collateral& other);
  void add(Certificate certificate);

  // Adds a file, which must hold collateral, or all that a folder and its subfolders hold.
  // Returns a warning for each damaged or unreadable file in a folder. Throws BadInput.
  std::vector<std::string> add_path(const std::string& path);

  // A copy without the VCEKs of other chips, of which a fleet has thousands. Those of two
  // chips always stay, so that one leaf among many is never taken for a lone one.
  Collateral for_chip(std::string_view chip_id) const;

  const std::vector<Certificate>& certificates() const { return certificates_; }  // No repeats.
  const std::vector<Crl>& crls() const { return crls_; }
  const tdx::Documents<tdx::TcbInfo>& tcb_infos() const { return tcb_infos_; }
  const tdx::Documents<tdx::QeIdentity>& qe_identities() const { return qe_identities_; }

 private:
  void add_all_but_certificates(const Collateral& other);
  bool add_x509(std::string_view file);
  bool add_document(std::string_view file);
  bool add_bundle(std::string_view file);

  std::vector<Certificate> certificates_;
  std::set<std::string> fingerprints_;
  // Places in `certificates_`, by the start of the chip id; by "" for all but VCEKs.
  std::map<std::string, std::vector<size_t>, std::less<>> places_by_chip_;
  std::vector<Crl> crls_;
  tdx::Documents<tdx::TcbInfo> tcb_infos_;
  tdx::Documents<tdx::QeIdentity> qe_identities_;
};

}  // namespace verbatim::verifier
