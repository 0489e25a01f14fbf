#pragma once

#include <openssl/types.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "verifier/public_key.h"
#include "verifier/timestamp.h"

namespace verbatim::verifier {

// Both ends are included, as in RFC 5280.
struct Validity {
  Time from;
  Time until;
};

// A well-formed X.509 certificate, which nobody need have vouched for. Copies are cheap, and
// the same bytes are parsed, and their signature checked, once in a process.
class Certificate {
 public:
  // Nothing, unless `der` is one certificate and no more.
  static std::optional<Certificate> parse(std::string_view der);

  // SHA-256 of the bytes received, in hexadecimal.
  const std::string& fingerprint() const { return fingerprint_; }
  const Validity& validity() const { return validity_; }
  // Unescaped. Empty unless the name has exactly one.
  std::string common_name() const;
  std::string issuer_common_name() const;
  // The common name and organisation, escaped for messages.
  std::string label() const;

  // The value of the extension with this dotted OID, if there is exactly one.
  std::optional<std::string> extension(const std::string& oid) const;

  bool names_as_issuer(const Certificate& issuer) const;
  bool is_signed_by(const Certificate& issuer) const;
  // RSASSA-PSS with SHA-384, MGF1 with SHA-384, and 48 bytes of salt.
  bool is_signed_with_pss_sha384() const;
  bool is_signed_with_ecdsa_sha256() const;

  PublicKey key() const;

  // Why RFC 5280 refuses this certificate below `intermediate` below `root`, dates aside.
  std::optional<std::string> path_error(const Certificate& intermediate,
                                        const Certificate& root) const;

 private:
  friend class Crl;
  Certificate() = default;

  std::shared_ptr<X509> x509_;
  std::string fingerprint_;
  Validity validity_;
};

// A well-formed certificate revocation list, which nobody need have vouched for.
class Crl {
 public:
  // Nothing, unless `der` is one list, with a date for its next update, and no more.
  static std::optional<Crl> parse(std::string_view der);

  const Validity& validity() const { return validity_; }
  bool names_as_issuer(const Certificate& issuer) const;
  bool is_signed_by(const Certificate& issuer) const;
  // False for a list that a critical extension narrows, such as a delta: its silence means nothing.
  bool is_complete() const;
  bool lists(const Certificate& certificate) const;

 private:
  Crl() = default;

  std::shared_ptr<X509_CRL> crl_;
  std::string fingerprint_;
  Validity validity_;
};

}  // namespace verbatim::verifier
