#pragma once

#include <string>
#include <string_view>

#include "base/json.h"

// The text in which programs and people carry evidence. No signature covers it, so it is read
// generously. Each function throws BadInput.
namespace verbatim::verifier {

// In either alphabet, with or without padding.
std::string from_any_base64(std::string_view text);

// Hexadecimal or base64, with any white space.
std::string decode_text(std::string_view text);

// A string for decode_text(), PEM as it is, or an array of bytes.
std::string bytes_of(const Json& value);

// The report that Trustee took apart into these fields. The signature shows if it is put together
// as it was.
std::string serialise_snp_report(const Json& fields);

}  // namespace verbatim::verifier
