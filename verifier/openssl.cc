#include "verifier/openssl.h"

#include <openssl/asn1.h>
#include <openssl/crypto.h>

#include <stdexcept>
#include <string>

namespace verbatim::verifier::openssl {

void start() { require(OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr) == 1, "start"); }

void require(bool succeeded, std::string_view action) {
  if (!succeeded) throw std::runtime_error("OpenSSL could not " + std::string(action));
}

std::string bytes_of(const ASN1_STRING* string) {
  const unsigned char* start = ASN1_STRING_get0_data(string);
  return {start, start + ASN1_STRING_length(string)};
}

}  // namespace verbatim::verifier::openssl
