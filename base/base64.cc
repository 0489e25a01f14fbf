#include "base/base64.h"

#include <fmt/core.h>

#include <array>
#include <cstdint>

#include "base/error.h"
#include "base/escape.h"

namespace verbatim {
namespace {

std::string_view digits_of(Base64Alphabet alphabet) {
  return alphabet == Base64Alphabet::kStandard
             ? "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
             : "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
}

}  // namespace

std::string to_base64(std::string_view bytes, Base64Alphabet alphabet) {
  const std::string_view digits = digits_of(alphabet);
  std::string text;
  uint32_t bits = 0;
  unsigned count = 0;
  for (const char byte : bytes) {
    bits = bits << 8 | static_cast<uint8_t>(byte);
    for (count += 8; count >= 6; count -= 6) text += digits[bits >> (count - 6) & 63];
  }
  if (count > 0) text += digits[bits << (6 - count) & 63];
  text.append((4 - text.size() % 4) % 4, '=');
  return text;
}

std::string from_base64(std::string_view text, Base64Alphabet alphabet) {
  constexpr uint8_t kNotADigit = 0xFF;
  std::array<uint8_t, 256> values;
  values.fill(kNotADigit);
  uint8_t next = 0;
  for (const char digit : digits_of(alphabet)) values[static_cast<uint8_t>(digit)] = next++;

  const size_t length = text.find_last_not_of('=') + 1;  // npos wraps to 0.
  std::string bytes;
  uint32_t bits = 0;
  unsigned count = 0;
  for (size_t at = 0; at < length; ++at) {
    const uint8_t value = values[static_cast<uint8_t>(text[at])];
    if (value == kNotADigit) {
      throw BadInput("base64_character", fmt::format("character {}: {} is not a base64 digit",
                                                     at + 1, quote(text.substr(at, 1))));
    }
    bits = bits << 6 | value;
    count += 6;
    if (count >= 8) {
      count -= 8;
      bytes += static_cast<char>(bits >> count);
    }
  }
  const size_t padding = (4 - length % 4) % 4;
  if (padding == 3) {
    throw BadInput("base64_padding",
                   fmt::format("character {}: the base64 ends in the middle of a byte", length));
  }
  if (text.size() - length != padding) {
    throw BadInput("base64_padding",
                   fmt::format("character {}: the base64 ends with {} \"=\" where {} are due",
                               length + 1, text.size() - length, padding));
  }
  if ((bits & ((1U << count) - 1)) != 0) {
    throw BadInput("base64_spare_bits",
                   fmt::format("character {}: the last base64 digit has unused bits set", length));
  }
  return bytes;
}

std::string without_line_breaks(std::string_view text) {
  std::string digits(text);
  std::erase_if(digits, [](char byte) { return byte == '\n' || byte == '\r'; });
  return digits;
}

}  // namespace verbatim
