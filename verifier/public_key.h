#pragma once

#include <openssl/types.h>

#include <memory>
#include <string_view>
#include <utility>

namespace verbatim::verifier {

// Each check names its algorithm, so neither a key nor a signature can choose a weaker one. A key
// that is malformed, or of another kind, verifies nothing. All integers are big-endian.
class PublicKey {
 public:
  explicit PublicKey(std::shared_ptr<EVP_PKEY> key) : key_(std::move(key)) {}
  static PublicKey from_p256(std::string_view x_and_y);
  static PublicKey from_rsa(std::string_view modulus, std::string_view exponent);
  static PublicKey from_ed25519(std::string_view point);

  bool verifies_p256_sha256(std::string_view message, std::string_view r_and_s) const;
  bool verifies_p384_sha384(std::string_view message, std::string_view r, std::string_view s) const;
  // RSASSA-PKCS1-v1_5, with at least 2048 bits.
  bool verifies_rsa_sha256(std::string_view message, std::string_view signature) const;
  bool verifies_rsa_sha512(std::string_view message, std::string_view signature) const;
  bool verifies_ed25519(std::string_view message, std::string_view signature) const;

 private:
  std::shared_ptr<EVP_PKEY> key_;
};

}  // namespace verbatim::verifier
