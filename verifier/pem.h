#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace verbatim::verifier {

struct PemBlock {
  std::string label;  // "CERTIFICATE", for example.
  std::string bytes;
  size_t line;
};

// The certificate and CRL blocks of a file (RFC 7468); all other content is passed over.
// Throws BadInput for a block that is damaged.
std::vector<PemBlock> read_pem(std::string_view file);

inline constexpr std::string_view kPemCertificate = "CERTIFICATE";
inline constexpr std::string_view kPemCrl = "X509 CRL";

}  // namespace verbatim::verifier
