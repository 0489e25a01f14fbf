#include "base/hex.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/escape.h"

namespace verbatim {

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  text.reserve(2 * bytes.size());
  for (const char byte : bytes) {
    text += kDigits[static_cast<unsigned char>(byte) >> 4];
    text += kDigits[static_cast<unsigned char>(byte) & 15];
  }
  return text;
}

int hex_digit(char digit) {
  if (digit >= '0' && digit <= '9') return digit - '0';
  if (digit >= 'a' && digit <= 'f') return digit - 'a' + 10;
  if (digit >= 'A' && digit <= 'F') return digit - 'A' + 10;
  return -1;
}

std::string from_hex(std::string_view text) {
  const size_t start = text.starts_with("0x") || text.starts_with("0X") ? 2 : 0;
  for (size_t at = start; at < text.size(); ++at) {
    if (hex_digit(text[at]) >= 0) continue;
    throw BadInput("hex_digit", fmt::format("character {}: {} is not a hexadecimal digit", at + 1,
                                            quote(text.substr(at, 1))));
  }
  if (text.size() % 2 != 0) {
    throw BadInput(
        "hex_length",
        fmt::format("{} hexadecimal digits are not a whole number of bytes", text.size() - start));
  }
  std::string bytes;
  for (size_t at = start; at < text.size(); at += 2) {
    bytes += static_cast<char>(hex_digit(text[at]) * 16 + hex_digit(text[at + 1]));
  }
  return bytes;
}

}  // namespace verbatim
