#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"

// The text in which programs and people carry evidence. No signature covers it, so it is read
// generously. Each function throws BadInput.
namespace verbatim::verifier {

// In either alphabet, with or without padding.
std::string from_any_base64(std::string_view text);

// A file's text without white space around it, or nothing if it is binary.
std::optional<std::string> text_of_file(std::string_view file);
// The same, if it also starts as a JSON object does.
std::optional<std::string> json_text_of(std::string_view file);

// Hexadecimal or base64, with any white space.
std::string decode_text(std::string_view text);

// A string for decode_text(), PEM as it is, or an array of bytes.
std::string bytes_of(const Json& value);

// The report that Trustee took apart into these fields. The signature shows if it is put together
// as it was.
std::string serialise_snp_report(const Json& fields);

}  // namespace verbatim::verifier
