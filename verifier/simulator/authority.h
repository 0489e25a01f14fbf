#pragma once

#include <openssl/types.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "verifier/x509.h"

// A throwaway certificate authority. Every name that it writes says SIMULATED.
namespace verbatim::verifier::simulator {

using Key = std::shared_ptr<EVP_PKEY>;

// RSA-2048, where AMD has RSA-4096, which takes seconds to generate.
Key new_rsa_key();
Key new_ec_key(const std::string& curve);

struct Party {
  std::string common_name;
  Key key;
  std::string vendor = "AMD";  // Whom it stands in for.
};

struct CertificateRequest {
  Party subject;
  Party issuer;
  Validity validity;
  int serial = 0;
  bool is_authority = false;
  int salt_size = 48;
  // Dotted OIDs with their raw values.
  std::vector<std::pair<std::string, std::string>> extensions;
};

struct CrlRequest {
  Party issuer;
  Validity validity;
  std::vector<int> revoked_serials;
  bool is_delta = false;
};

// PEM, signed with RSA-PSS and SHA-384, or by an elliptic-curve key with ECDSA and SHA-256.
std::string issue(const CertificateRequest& request);
std::string issue(const CrlRequest& request);

// ECDSA with SHA-384: r, then s, each little-endian in `integer_size` bytes.
std::string sign_little_endian(const Key& key, std::string_view message, size_t integer_size);
// ECDSA with SHA-256: r, then s, each big-endian.
std::string sign_p256(const Key& key, std::string_view message);
// RSASSA-PKCS1-v1_5 with SHA-256.
std::string sign_rsa(const Key& key, std::string_view message);

std::string p256_point(const Key& key);  // x, then y.
std::string rsa_modulus(const Key& key);

}  // namespace verbatim::verifier::simulator
