#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace verbatim::utf8 {

inline constexpr char32_t kReplacement = 0xFFFD;

struct Character {
  char32_t code;  // kReplacement when not valid.
  size_t size;    // Bytes read, at least 1. An invalid sequence ends where it stops being a prefix.
  bool valid;
};

// The first character of `text`, which must not be empty.
Character decode(std::string_view text);

void append(std::string& text, char32_t code);

// The offset of the first byte that is not well-formed UTF-8.
std::optional<size_t> find_invalid(std::string_view text);

// `text` with U+FFFD for each ill-formed sequence, as Rust's String::from_utf8_lossy.
std::string replace_invalid(std::string_view text);

bool is_ascii(std::string_view text);

inline bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

// Unicode's White_Space property: the characters that Rust's str::trim removes.
bool is_white_space(char32_t code);

// What Rust's str::trim, and so the stock agent, leaves of `text`.
std::string_view trim(std::string_view text);

}  // namespace verbatim::utf8
