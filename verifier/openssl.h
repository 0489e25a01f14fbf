#pragma once

#include <openssl/types.h>

#include <memory>
#include <string>
#include <string_view>

namespace verbatim::verifier::openssl {

// Starts OpenSSL without its configuration file, through which OPENSSL_CONF could swap the code
// that checks signatures. The first start in a process decides, so call it before any other use.
void start();

// For calls that fail only when the machine does, never because of the input.
void require(bool succeeded, std::string_view action);

template <typename Type>
using Owned = std::unique_ptr<Type, void (*)(Type*)>;

// Takes a newly allocated object, which must not be null.
template <typename Type>
Owned<Type> own(Type* object, void (*release)(Type*)) {
  require(object != nullptr, "allocate an object");
  return {object, release};
}

inline const unsigned char* data_of(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

std::string bytes_of(const ASN1_STRING* string);

}  // namespace verbatim::verifier::openssl
