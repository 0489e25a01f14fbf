#include "verifier/simulator/authority.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/rsa.h>
#include <openssl/x509v3.h>

#include "verifier/openssl.h"

namespace verbatim::verifier::simulator {
namespace {

using openssl::data_of;
using openssl::own;
using openssl::Owned;
using openssl::require;

Owned<X509_NAME> name_of(const Party& party) {
  auto name = own(X509_NAME_new(), X509_NAME_free);
  const auto add = [&](int nid, std::string_view text) {
    require(X509_NAME_add_entry_by_NID(name.get(), nid, MBSTRING_UTF8, data_of(text),
                                       static_cast<int>(text.size()), -1, 0) == 1,
            "write a name");
  };
  add(NID_organizationName, "SIMULATED, not " + party.vendor);
  add(NID_commonName, party.common_name);
  return name;
}

Owned<ASN1_TIME> asn1_time(Time time) {
  return own(ASN1_TIME_set(nullptr, time.time_since_epoch().count()), ASN1_TIME_free);
}

Owned<ASN1_INTEGER> asn1_integer(int value) {
  auto integer = own(ASN1_INTEGER_new(), ASN1_INTEGER_free);
  require(ASN1_INTEGER_set(integer.get(), value) == 1, "write an integer");
  return integer;
}

Owned<EVP_MD_CTX> signer(const Key& key, int salt_size) {
  auto context = own(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  if (EVP_PKEY_is_a(key.get(), "EC") == 1) {
    require(EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key.get()) == 1,
            "start to sign");
    return context;
  }
  EVP_PKEY_CTX* options = nullptr;
  require(EVP_DigestSignInit(context.get(), &options, EVP_sha384(), nullptr, key.get()) == 1 &&
              EVP_PKEY_CTX_set_rsa_padding(options, RSA_PKCS1_PSS_PADDING) == 1 &&
              EVP_PKEY_CTX_set_rsa_pss_saltlen(options, salt_size) == 1,
          "start to sign");
  return context;
}

void add_standard_extension(X509* certificate, int nid, const char* value) {
  const auto extension =
      own(X509V3_EXT_conf_nid(nullptr, nullptr, nid, value), X509_EXTENSION_free);
  require(X509_add_ext(certificate, extension.get(), -1) == 1, "add an extension");
}

void add_raw_extension(X509* certificate, const std::string& oid, std::string_view bytes) {
  const auto object = own(OBJ_txt2obj(oid.c_str(), /*no_name=*/1), ASN1_OBJECT_free);
  const auto value = own(ASN1_OCTET_STRING_new(), ASN1_OCTET_STRING_free);
  require(ASN1_OCTET_STRING_set(value.get(), data_of(bytes), static_cast<int>(bytes.size())) == 1,
          "write an extension");
  const auto extension =
      own(X509_EXTENSION_create_by_OBJ(nullptr, object.get(), 0, value.get()), X509_EXTENSION_free);
  require(X509_add_ext(certificate, extension.get(), -1) == 1, "add an extension");
}

template <typename Type>
std::string to_pem(const Type* object, int (*write)(BIO*, const Type*)) {
  const auto memory = own(BIO_new(BIO_s_mem()), BIO_free_all);
  require(write(memory.get(), object) == 1, "write PEM");
  char* text = nullptr;
  const long size = BIO_get_mem_data(memory.get(), &text);
  return {text, static_cast<size_t>(size)};
}

using WriteInteger = int (*)(const BIGNUM*, unsigned char*, int);

std::string bytes_of(const BIGNUM* integer, size_t size, WriteInteger write) {
  std::vector<unsigned char> bytes(size);
  require(write(integer, bytes.data(), static_cast<int>(size)) > 0, "write an integer");
  return {bytes.begin(), bytes.end()};
}

std::string parameter(const Key& key, const char* name, size_t size) {
  BIGNUM* integer = nullptr;
  require(EVP_PKEY_get_bn_param(key.get(), name, &integer) == 1, "read a key");
  return bytes_of(own(integer, BN_free).get(), size, BN_bn2binpad);
}

std::string sign(const Key& key, const EVP_MD* hash, std::string_view message) {
  const auto context = own(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::vector<unsigned char> signature(static_cast<size_t>(EVP_PKEY_get_size(key.get())));
  size_t size = signature.size();
  require(EVP_DigestSignInit(context.get(), nullptr, hash, nullptr, key.get()) == 1 &&
              EVP_DigestSign(context.get(), signature.data(), &size, data_of(message),
                             message.size()) == 1,
          "sign a message");
  return {signature.data(), signature.data() + size};
}

std::string ecdsa_integers(std::string_view der, size_t size, WriteInteger write) {
  const unsigned char* cursor = data_of(der);
  const auto signature =
      own(d2i_ECDSA_SIG(nullptr, &cursor, static_cast<long>(der.size())), ECDSA_SIG_free);
  return bytes_of(ECDSA_SIG_get0_r(signature.get()), size, write) +
         bytes_of(ECDSA_SIG_get0_s(signature.get()), size, write);
}

}  // namespace

Key new_rsa_key() {
  openssl::start();
  return own(EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", size_t{2048}), EVP_PKEY_free);
}

Key new_ec_key(const std::string& curve) {
  openssl::start();
  return own(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", curve.c_str()), EVP_PKEY_free);
}

std::string issue(const CertificateRequest& request) {
  const auto owner = own(X509_new(), X509_free);
  X509* certificate = owner.get();
  require(X509_set_version(certificate, X509_VERSION_3) == 1 &&
              X509_set_serialNumber(certificate, asn1_integer(request.serial).get()) == 1 &&
              X509_set_subject_name(certificate, name_of(request.subject).get()) == 1 &&
              X509_set_issuer_name(certificate, name_of(request.issuer).get()) == 1 &&
              X509_set1_notBefore(certificate, asn1_time(request.validity.from).get()) == 1 &&
              X509_set1_notAfter(certificate, asn1_time(request.validity.until).get()) == 1 &&
              X509_set_pubkey(certificate, request.subject.key.get()) == 1,
          "write a certificate");
  if (request.is_authority) {
    add_standard_extension(certificate, NID_basic_constraints, "critical,CA:TRUE");
    add_standard_extension(certificate, NID_key_usage, "critical,keyCertSign,cRLSign");
  }
  for (const auto& [oid, value] : request.extensions) add_raw_extension(certificate, oid, value);
  require(X509_sign_ctx(certificate, signer(request.issuer.key, request.salt_size).get()) > 0,
          "sign a certificate");
  return to_pem(certificate, PEM_write_bio_X509);
}

std::string issue(const CrlRequest& request) {
  const auto owner = own(X509_CRL_new(), X509_CRL_free);
  X509_CRL* crl = owner.get();
  const auto issued = asn1_time(request.validity.from);
  require(X509_CRL_set_version(crl, X509_CRL_VERSION_2) == 1 &&
              X509_CRL_set_issuer_name(crl, name_of(request.issuer).get()) == 1 &&
              X509_CRL_set1_lastUpdate(crl, issued.get()) == 1 &&
              X509_CRL_set1_nextUpdate(crl, asn1_time(request.validity.until).get()) == 1,
          "write a CRL");
  for (const int serial : request.revoked_serials) {
    auto entry = own(X509_REVOKED_new(), X509_REVOKED_free);
    require(X509_REVOKED_set_serialNumber(entry.get(), asn1_integer(serial).get()) == 1 &&
                X509_REVOKED_set_revocationDate(entry.get(), issued.get()) == 1 &&
                X509_CRL_add0_revoked(crl, entry.release()) == 1,
            "revoke a certificate");
  }
  if (request.is_delta) {
    require(X509_CRL_add1_ext_i2d(crl, NID_delta_crl, asn1_integer(1).get(), /*crit=*/1, 0) == 1,
            "mark a CRL as a delta");
  }
  require(X509_CRL_sign_ctx(crl, signer(request.issuer.key, RSA_PSS_SALTLEN_DIGEST).get()) > 0,
          "sign a CRL");
  return to_pem(crl, PEM_write_bio_X509_CRL);
}

std::string sign_little_endian(const Key& key, std::string_view message, size_t integer_size) {
  return ecdsa_integers(sign(key, EVP_sha384(), message), integer_size, BN_bn2lebinpad);
}

std::string sign_p256(const Key& key, std::string_view message) {
  return ecdsa_integers(sign(key, EVP_sha256(), message), 32, BN_bn2binpad);
}

std::string sign_rsa(const Key& key, std::string_view message) {
  return sign(key, EVP_sha256(), message);
}

std::string p256_point(const Key& key) {
  return parameter(key, OSSL_PKEY_PARAM_EC_PUB_X, 32) +
         parameter(key, OSSL_PKEY_PARAM_EC_PUB_Y, 32);
}

std::string rsa_modulus(const Key& key) { return parameter(key, OSSL_PKEY_PARAM_RSA_N, 256); }

}  // namespace verbatim::verifier::simulator
