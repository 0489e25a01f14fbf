#include "verifier/x509.h"

#include <openssl/evp.h>
#include <openssl/x509.h>

#include <ctime>

#include "base/digest.h"
#include "base/escape.h"
#include "base/hex.h"
#include "verifier/memo.h"
#include "verifier/openssl.h"

namespace verbatim::verifier {
namespace {

using openssl::data_of;
using openssl::own;
using openssl::require;

template <typename Type>
std::shared_ptr<Type> decode_whole(std::string_view der,
                                   Type* (*decode)(Type**, const unsigned char**, long),
                                   void (*release)(Type*)) {
  openssl::start();
  const unsigned char* cursor = data_of(der);
  std::shared_ptr<Type> object(decode(nullptr, &cursor, static_cast<long>(der.size())), release);
  return cursor == data_of(der) + der.size() ? object : nullptr;
}

std::optional<Time> time_of(const ASN1_TIME* time) {
  std::tm parts = {};
  // Given null, OpenSSL would answer with the present.
  if (time == nullptr || ASN1_TIME_to_tm(time, &parts) != 1) return std::nullopt;
  return Time(std::chrono::seconds(timegm(&parts)));
}

std::string only_entry(const X509_NAME* name, int nid) {
  const int index = X509_NAME_get_index_by_NID(name, nid, -1);
  if (index < 0 || X509_NAME_get_index_by_NID(name, nid, index) >= 0) return "";
  return openssl::bytes_of(X509_NAME_ENTRY_get_data(X509_NAME_get_entry(name, index)));
}

std::optional<std::string> validate_path(X509* leaf, X509* intermediate, X509* root) {
  // A new store trusts nothing else: neither the system's roots nor SSL_CERT_FILE.
  const auto trusted = own(X509_STORE_new(), X509_STORE_free);
  const auto untrusted = own(
      sk_X509_new_null(), +[](STACK_OF(X509) * stack) { sk_X509_free(stack); });
  const auto context = own(X509_STORE_CTX_new(), X509_STORE_CTX_free);
  require(X509_STORE_add_cert(trusted.get(), root) == 1 &&
              sk_X509_push(untrusted.get(), intermediate) == 1 &&
              X509_STORE_CTX_init(context.get(), trusted.get(), leaf, untrusted.get()) == 1,
          "start to validate a path");
  // Not X509_STRICT: AMD's leaves have no authority key identifier.
  X509_STORE_CTX_set_flags(context.get(), X509_V_FLAG_NO_CHECK_TIME);
  if (X509_verify_cert(context.get()) != 1) {
    return X509_verify_cert_error_string(X509_STORE_CTX_get_error(context.get()));
  }
  if (sk_X509_num(X509_STORE_CTX_get0_chain(context.get())) != 3) {
    return "the path does not pass through the intermediate";
  }
  return std::nullopt;
}

}  // namespace

std::optional<Certificate> Certificate::parse(std::string_view der) {
  openssl::start();  // Before the memo is made, so that OpenSSL outlives it.
  static Memo<std::optional<Certificate>> parsed;
  Certificate certificate;
  certificate.fingerprint_ = to_hex(digest(HashAlgorithm::kSha256, der));
  return parsed.get(certificate.fingerprint_, [&]() -> std::optional<Certificate> {
    certificate.x509_ = decode_whole(der, d2i_X509, X509_free);
    if (!certificate.x509_) return std::nullopt;
    const auto from = time_of(X509_get0_notBefore(certificate.x509_.get()));
    const auto until = time_of(X509_get0_notAfter(certificate.x509_.get()));
    if (!from || !until) return std::nullopt;
    certificate.validity_ = {*from, *until};
    return certificate;
  });
}

std::string Certificate::common_name() const {
  return only_entry(X509_get_subject_name(x509_.get()), NID_commonName);
}

std::string Certificate::issuer_common_name() const {
  return only_entry(X509_get_issuer_name(x509_.get()), NID_commonName);
}

std::string Certificate::label() const {
  return quote_start(common_name()) + " of " +
         quote_start(only_entry(X509_get_subject_name(x509_.get()), NID_organizationName));
}

std::optional<std::string> Certificate::extension(const std::string& oid) const {
  const auto object = own(OBJ_txt2obj(oid.c_str(), /*no_name=*/1), ASN1_OBJECT_free);
  const int index = X509_get_ext_by_OBJ(x509_.get(), object.get(), -1);
  if (index < 0 || X509_get_ext_by_OBJ(x509_.get(), object.get(), index) >= 0) return std::nullopt;
  return openssl::bytes_of(X509_EXTENSION_get_data(X509_get_ext(x509_.get(), index)));
}

bool Certificate::names_as_issuer(const Certificate& issuer) const {
  return X509_NAME_cmp(X509_get_issuer_name(x509_.get()),
                       X509_get_subject_name(issuer.x509_.get())) == 0;
}

bool Certificate::is_signed_by(const Certificate& issuer) const {
  static Memo<bool> verified;
  return verified.get(fingerprint_ + issuer.fingerprint_, [&] {
    EVP_PKEY* key = X509_get0_pubkey(issuer.x509_.get());
    return key != nullptr && X509_verify(x509_.get(), key) == 1;
  });
}

bool Certificate::is_signed_with_pss_sha384() const {
  int hash = NID_undef;
  int scheme = NID_undef;
  uint32_t flags = 0;
  // For PSS, the TLS flag says that the mask uses the same hash and the salt has that hash's size.
  return X509_get_signature_info(x509_.get(), &hash, &scheme, nullptr, &flags) == 1 &&
         scheme == NID_rsassaPss && hash == NID_sha384 && (flags & X509_SIG_INFO_TLS) != 0;
}

PublicKey Certificate::key() const {
  return PublicKey({X509_get_pubkey(x509_.get()), EVP_PKEY_free});
}

bool Certificate::is_signed_with_ecdsa_sha256() const {
  return X509_get_signature_nid(x509_.get()) == NID_ecdsa_with_SHA256;
}

std::optional<std::string> Certificate::path_error(const Certificate& intermediate,
                                                   const Certificate& root) const {
  static Memo<std::optional<std::string>> errors;
  return errors.get(fingerprint_ + intermediate.fingerprint_ + root.fingerprint_, [&] {
    return validate_path(x509_.get(), intermediate.x509_.get(), root.x509_.get());
  });
}

std::optional<Crl> Crl::parse(std::string_view der) {
  Crl crl;
  crl.crl_ = decode_whole(der, d2i_X509_CRL, X509_CRL_free);
  if (!crl.crl_) return std::nullopt;
  const auto from = time_of(X509_CRL_get0_lastUpdate(crl.crl_.get()));
  const auto until = time_of(X509_CRL_get0_nextUpdate(crl.crl_.get()));
  if (!from || !until) return std::nullopt;
  crl.validity_ = {*from, *until};
  crl.fingerprint_ = to_hex(digest(HashAlgorithm::kSha256, der));
  // OpenSSL sorts the entries on the first look-up. Have that done before threads share the list.
  X509_CRL_get0_by_serial(crl.crl_.get(), nullptr,
                          own(ASN1_INTEGER_new(), ASN1_INTEGER_free).get());
  return crl;
}

bool Crl::names_as_issuer(const Certificate& issuer) const {
  return X509_NAME_cmp(X509_CRL_get_issuer(crl_.get()),
                       X509_get_subject_name(issuer.x509_.get())) == 0;
}

bool Crl::is_signed_by(const Certificate& issuer) const {
  static Memo<bool> verified;
  return verified.get(fingerprint_ + issuer.fingerprint_, [&] {
    EVP_PKEY* key = X509_get0_pubkey(issuer.x509_.get());
    return key != nullptr && X509_CRL_verify(crl_.get(), key) == 1;
  });
}

bool Crl::is_complete() const { return X509_CRL_get_ext_by_critical(crl_.get(), 1, -1) < 0; }

bool Crl::lists(const Certificate& certificate) const {
  return X509_CRL_get0_by_cert(crl_.get(), nullptr, certificate.x509_.get()) != 0;
}

}  // namespace verbatim::verifier
