#pragma once

#include <string>
#include <string_view>

namespace verbatim {

enum class Base64Alphabet { kStandard, kUrlSafe };

// With padding, on one line.
std::string to_base64(std::string_view bytes, Base64Alphabet alphabet = Base64Alphabet::kStandard);

// Takes only what to_base64() writes, as Rust's base64 crate does; OpenSSL's decoder is laxer.
// Throws BadInput: base64_character, base64_padding or base64_spare_bits.
std::string from_base64(std::string_view text, Base64Alphabet alphabet = Base64Alphabet::kStandard);

// What Go's decoder reads of `text`.
std::string without_line_breaks(std::string_view text);

}  // namespace verbatim
