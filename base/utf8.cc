#include "base/utf8.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace verbatim::utf8 {

// The Unicode Standard, table 3-7. Narrowing the second byte's range excludes overlong forms,
// surrogates and values above U+10FFFF.
Character decode(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return {lead, 1, true};
  if (lead < 0xC2 || lead > 0xF4) return {kReplacement, 1, false};

  const size_t size = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  unsigned low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  unsigned high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  char32_t code = lead & (0x7FU >> size);
  for (size_t i = 1; i < size; ++i) {
    const unsigned byte = i < text.size() ? static_cast<unsigned char>(text[i]) : 0;
    if (byte < low || byte > high) return {kReplacement, i, false};
    code = code << 6 | (byte & 0x3F);
    low = 0x80;
    high = 0xBF;
  }
  return {code, size, true};
}

void append(std::string& text, char32_t code) {
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  const unsigned trailing = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>((0xFF80U >> trailing) | (code >> (6 * trailing)));
  for (unsigned i = trailing; i-- > 0;) text += static_cast<char>(0x80 | (code >> (6 * i) & 0x3F));
}

std::optional<size_t> find_invalid(std::string_view text) {
  if (is_ascii(text)) return std::nullopt;
  constexpr size_t kStride = 64;
  for (size_t at = 0; at < text.size();) {
    while (at + kStride < text.size() && is_ascii(text.substr(at, kStride))) at += kStride;
    const Character character = decode(text.substr(at));
    if (!character.valid) return at;
    at += character.size;
  }
  return std::nullopt;
}

std::string replace_invalid(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const Character character = decode(text);
    append(result, character.code);
    text.remove_prefix(character.size);
  }
  return result;
}

bool is_ascii(std::string_view text) {
  uint64_t seen = 0;
  for (uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    seen |= word;
  }
  for (const char byte : text) seen |= static_cast<unsigned char>(byte);
  return (seen & 0x8080'8080'8080'8080) == 0;
}

bool is_white_space(char32_t code) {
  return (code >= 0x09 && code <= 0x0D) || code == 0x20 || code == 0x85 || code == 0xA0 ||
         code == 0x1680 || (code >= 0x2000 && code <= 0x200A) || code == 0x2028 || code == 0x2029 ||
         code == 0x202F || code == 0x205F || code == 0x3000;
}

std::string_view trim(std::string_view text) {
  size_t begin = text.size();
  size_t end = text.size();
  for (size_t at = 0; at < text.size();) {
    const Character character = decode(text.substr(at));
    if (!is_white_space(character.code)) {
      begin = std::min(begin, at);
      end = at + character.size;
    }
    at += character.size;
  }
  return text.substr(begin, end - begin);
}

}  // namespace verbatim::utf8
