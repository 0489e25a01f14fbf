#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "verifier/boot/registers.h"
#include "verifier/kbs_request.h"
#include "verifier/timestamp.h"
#include "verifier/x509.h"

// An EAT Attestation Result (EAR): what Trustee says of evidence that it has seen. It holds no
// signature of the hardware's, so to accept one is to trust that Trustee and its policy.
namespace verbatim::verifier {

// Well formed, but not yet authentic. Byte strings are raw.
struct Token {
  std::string signed_text;
  std::string signature;
  std::vector<Certificate> chain;  // The signer's first.

  std::optional<Time> not_before;
  std::optional<Time> expiry;
  std::vector<std::pair<std::string, std::string>> statuses;  // Of each attester, such as "cpu0".

  // Of the attester "cpu0". Only SEV-SNP's and TDX's claims are read.
  std::string tee;
  std::optional<boot::Registers> registers;
  std::string report_data;
  std::string initdata;
  bool allows_debug = false;
  bool allows_migration = false;
  std::optional<KbsRequest> request;
};

// Nothing if `file` is neither a JWT nor the key broker's answer with one. Throws BadInput, and
// CannotDecide for an algorithm other than ES256.
std::optional<Token> parse_token(std::string_view file);

Json::Object fields_of(const Token& token);

// Whether the token says that its init-data has this digest.
bool claims_initdata(const Token& token, const std::string& digest);

// What the relying party trusts to sign tokens.
struct TokenKey {
  PublicKey key;
  std::optional<Certificate> certificate;  // With one, so is whatever that has certified.
};

// A JWK, or a public key or one certificate in PEM. Throws BadInput.
TokenKey parse_token_key(std::string_view file);

}  // namespace verbatim::verifier
