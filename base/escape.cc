#include "base/escape.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <iterator>

#include "base/utf8.h"

namespace verbatim {
namespace {

struct Range {
  char32_t first;
  char32_t last;
};

// Controls, Default_Ignorable_Code_Point (which holds the bidirectional controls), and the
// remaining characters that draw as a blank.
constexpr Range kInvisible[] = {
    {0x0000, 0x001F},   {0x007F, 0x00A0},   {0x00AD, 0x00AD},   {0x034F, 0x034F},
    {0x061C, 0x061C},   {0x115F, 0x1160},   {0x1680, 0x1680},   {0x17B4, 0x17B5},
    {0x180B, 0x180F},   {0x2000, 0x200F},   {0x2028, 0x202F},   {0x205F, 0x206F},
    {0x2800, 0x2800},   {0x3000, 0x3000},   {0x3164, 0x3164},   {0xFE00, 0xFE0F},
    {0xFEFF, 0xFEFF},   {0xFFA0, 0xFFA0},   {0xFFF0, 0xFFFC},   {0xFFFE, 0xFFFF},
    {0x13430, 0x1343F}, {0x1BCA0, 0x1BCA3}, {0x1D173, 0x1D17A}, {0xE0000, 0xE0FFF},
};

std::string escape(std::string_view bytes, std::string_view also_escaped) {
  std::string text;
  while (!bytes.empty()) {
    const utf8::Character character = utf8::decode(bytes);
    const std::string_view raw = bytes.substr(0, character.size);
    bytes.remove_prefix(character.size);
    if (!character.valid) {
      for (const char byte : raw) text += fmt::format("\\x{:02x}", static_cast<uint8_t>(byte));
    } else if (const size_t named = std::string_view("\t\n\r").find(raw); named != raw.npos) {
      text += {'\\', "tnr"[named]};
    } else if (is_invisible(character.code)) {
      text += fmt::format("\\u{{{:x}}}", static_cast<uint32_t>(character.code));
    } else {
      if (also_escaped.find(raw) != raw.npos) text += '\\';
      text += raw;
    }
  }
  return text;
}

}  // namespace

bool is_invisible(char32_t code) {
  if (code >= 0x20 && code < 0x7F) return false;
  return std::any_of(std::begin(kInvisible), std::end(kInvisible),
                     [code](Range range) { return code >= range.first && code <= range.last; });
}

std::string quote(std::string_view bytes) { return '"' + escape(bytes, "\"\\") + '"'; }

std::string quote_start(std::string_view bytes) {
  size_t size = 80;
  if (bytes.size() <= size) return quote(bytes);
  while (size > 77 && utf8::is_continuation(bytes[size])) --size;
  return quote(bytes.substr(0, size)) + "...";
}

std::string printable(std::string_view bytes) { return escape(bytes, ""); }

std::string printable_line(std::string_view bytes) {
  const size_t end = bytes.find_last_not_of(' ') + 1;  // npos wraps to 0.
  std::string line = printable(bytes.substr(0, end));
  for (size_t i = end; i < bytes.size(); ++i) line += "\\u{20}";
  return line;
}

std::string shell_word(std::string_view bytes) {
  constexpr std::string_view kPlain =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+,-./:@_";
  if (!bytes.empty() && bytes.find_first_not_of(kPlain) == bytes.npos) return std::string(bytes);
  if (printable(bytes) == bytes && bytes.find('\'') == bytes.npos)
    return fmt::format("'{}'", bytes);
  // No quote is left inside, so even a shell that lacks $'...' runs none of it.
  std::string text = "$'";
  for (const char byte : bytes) {
    text += kPlain.find(byte) != kPlain.npos ? std::string(1, byte)
                                             : fmt::format("\\x{:02x}", static_cast<uint8_t>(byte));
  }
  return text + '\'';
}

}  // namespace verbatim
