#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "verifier/x509.h"

namespace verbatim::verifier::tdx {

// What Intel's SGX extension in a PCK certificate says of the platform. Byte strings are raw.
struct Platform {
  std::string fmspc;
  std::string pce_id;
  std::string sgx_svns;  // One byte for each of 16 components.
  uint16_t pce_svn;
};

// Nothing if the extension is absent or malformed.
std::optional<Platform> platform_of(const Certificate& pck);

}  // namespace verbatim::verifier::tdx
