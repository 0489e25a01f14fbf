#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "verifier/x509.h"

namespace verbatim::verifier {

// Certificates and revocation lists from anywhere, the host included. Being here earns no trust.
class Collateral {
 public:
  // Adds what a DER or PEM file holds, and returns whether that was anything.
  // Throws BadInput, adding nothing, if the PEM is damaged.
  bool add(std::string_view file);

  // Adds a file, which must hold collateral, or all that a folder and its subfolders hold.
  // Returns a warning for each damaged or unreadable file in a folder. Throws BadInput.
  std::vector<std::string> add_path(const std::string& path);

  // Without repeats.
  const std::vector<Certificate>& certificates() const { return certificates_; }
  const std::vector<Crl>& crls() const { return crls_; }

 private:
  void keep(Certificate certificate);

  std::vector<Certificate> certificates_;
  std::vector<Crl> crls_;
};

}  // namespace verbatim::verifier
