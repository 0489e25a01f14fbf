#include "verifier/public_key.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>

#include <array>
#include <string>

#include "verifier/openssl.h"

namespace verbatim::verifier {
namespace {

using openssl::data_of;
using openssl::own;
using openssl::require;

openssl::Owned<BIGNUM> integer(std::string_view bytes) {
  return own(BN_bin2bn(data_of(bytes), static_cast<int>(bytes.size()), nullptr), BN_free);
}

// Null if OpenSSL refuses the numbers.
std::shared_ptr<EVP_PKEY> import_key(const char* type, OSSL_PARAM_BLD* builder, int selection) {
  const auto parameters = own(OSSL_PARAM_BLD_to_param(builder), OSSL_PARAM_free);
  const auto context = own(EVP_PKEY_CTX_new_from_name(nullptr, type, nullptr), EVP_PKEY_CTX_free);
  require(EVP_PKEY_fromdata_init(context.get()) == 1, "start to import a key");
  EVP_PKEY* key = nullptr;
  if (EVP_PKEY_fromdata(context.get(), &key, selection, parameters.get()) != 1) return {};
  return {key, EVP_PKEY_free};
}

bool is_on_curve(const EVP_PKEY* key, std::string_view name) {
  std::array<char, 32> curve = {};
  return key != nullptr && EVP_PKEY_is_a(key, "EC") == 1 &&
         EVP_PKEY_get_group_name(key, curve.data(), curve.size(), nullptr) == 1 &&
         name == curve.data();
}

bool is_strong_rsa(const EVP_PKEY* key) {
  return key != nullptr && EVP_PKEY_is_a(key, "RSA") == 1 && EVP_PKEY_get_bits(key) >= 2048;
}

std::string ecdsa_signature_der(std::string_view r, std::string_view s) {
  const auto signature = own(ECDSA_SIG_new(), ECDSA_SIG_free);
  auto r_integer = integer(r);
  auto s_integer = integer(s);
  require(ECDSA_SIG_set0(signature.get(), r_integer.release(), s_integer.release()) == 1,
          "hold a signature");
  const int size = i2d_ECDSA_SIG(signature.get(), nullptr);
  require(size > 0, "measure a signature");
  std::string der(static_cast<size_t>(size), '\0');
  auto* cursor = reinterpret_cast<unsigned char*>(der.data());
  require(i2d_ECDSA_SIG(signature.get(), &cursor) == size, "encode a signature");
  return der;
}

bool verifies(EVP_PKEY* key, const EVP_MD* hash, std::string_view message,
              std::string_view signature) {
  const auto context = own(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  require(EVP_DigestVerifyInit(context.get(), nullptr, hash, nullptr, key) == 1,
          "start to verify a signature");
  return EVP_DigestVerify(context.get(), data_of(signature), signature.size(), data_of(message),
                          message.size()) == 1;
}

}  // namespace

PublicKey PublicKey::from_p256(std::string_view x_and_y) {
  openssl::start();
  // Setting up the curve takes a third as long as checking a signature, and a copy far less.
  static const std::shared_ptr<EVP_PKEY> kCurve = [] {
    const auto builder = own(OSSL_PARAM_BLD_new(), OSSL_PARAM_BLD_free);
    require(OSSL_PARAM_BLD_push_utf8_string(builder.get(), OSSL_PKEY_PARAM_GROUP_NAME,
                                            SN_X9_62_prime256v1, 0) == 1,
            "name a curve");
    return import_key("EC", builder.get(), EVP_PKEY_KEY_PARAMETERS);
  }();
  std::shared_ptr<EVP_PKEY> key = own(EVP_PKEY_dup(kCurve.get()), EVP_PKEY_free);
  const std::string point = '\x04' + std::string(x_and_y);
  const bool is_on_it =
      EVP_PKEY_set1_encoded_public_key(key.get(), data_of(point), point.size()) == 1;
  return PublicKey(is_on_it ? std::move(key) : nullptr);
}

PublicKey PublicKey::from_rsa(std::string_view modulus, std::string_view exponent) {
  openssl::start();
  const auto n = integer(modulus);
  const auto e = integer(exponent);
  const auto builder = own(OSSL_PARAM_BLD_new(), OSSL_PARAM_BLD_free);
  require(OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_N, n.get()) == 1 &&
              OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_E, e.get()) == 1,
          "hold a key");
  return PublicKey(import_key("RSA", builder.get(), EVP_PKEY_PUBLIC_KEY));
}

PublicKey PublicKey::from_ed25519(std::string_view point) {
  openssl::start();
  return PublicKey(std::shared_ptr<EVP_PKEY>(
      EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, data_of(point), point.size()),
      EVP_PKEY_free));
}

bool PublicKey::verifies_p256_sha256(std::string_view message, std::string_view r_and_s) const {
  return is_on_curve(key_.get(), SN_X9_62_prime256v1) && r_and_s.size() == 64 &&
         verifies(key_.get(), EVP_sha256(), message,
                  ecdsa_signature_der(r_and_s.substr(0, 32), r_and_s.substr(32)));
}

bool PublicKey::verifies_p384_sha384(std::string_view message, std::string_view r,
                                     std::string_view s) const {
  return is_on_curve(key_.get(), SN_secp384r1) &&
         verifies(key_.get(), EVP_sha384(), message, ecdsa_signature_der(r, s));
}

bool PublicKey::verifies_rsa_sha256(std::string_view message, std::string_view signature) const {
  return is_strong_rsa(key_.get()) && verifies(key_.get(), EVP_sha256(), message, signature);
}

bool PublicKey::verifies_rsa_sha512(std::string_view message, std::string_view signature) const {
  return is_strong_rsa(key_.get()) && verifies(key_.get(), EVP_sha512(), message, signature);
}

bool PublicKey::verifies_ed25519(std::string_view message, std::string_view signature) const {
  return key_ && EVP_PKEY_is_a(key_.get(), "ED25519") == 1 &&
         verifies(key_.get(), nullptr, message, signature);
}

}  // namespace verbatim::verifier
