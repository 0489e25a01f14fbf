#include "base/text.h"

#include <fmt/core.h>

#include <cstdint>

#include "base/byte_reader.h"
#include "base/error.h"
#include "base/utf8.h"

namespace verbatim {
namespace {

std::string from_utf16(ByteReader reader, bool big_endian) {
  const auto next_unit = [&]() -> char32_t {
    const auto unit = reader.little_endian<uint16_t>("a UTF-16 character");
    return big_endian ? __builtin_bswap16(unit) : unit;
  };
  std::string text;
  while (reader.remaining() > 0) {
    const size_t start = reader.offset();
    char32_t code = next_unit();
    if (code >= 0xD800 && code <= 0xDFFF) {
      const char32_t low = code < 0xDC00 ? next_unit() : 0;
      if (low < 0xDC00 || low > 0xDFFF) {
        throw BadInput("not_utf16", fmt::format("offset {:#x}: a lone UTF-16 surrogate", start));
      }
      code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
    }
    utf8::append(text, code);
  }
  return text;
}

}  // namespace

std::string decode_text_file(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    return from_utf16(ByteReader(bytes.substr(2), 2), bytes.front() == '\xFE');
  }
  // Text in any of the forms read here starts with ASCII, and never has a NUL.
  if (bytes.size() >= 4 && (bytes[0] == 0) != (bytes[1] == 0) &&
      (bytes[0] == 0) == (bytes[2] == 0) && (bytes[1] == 0) == (bytes[3] == 0)) {
    throw BadInput("not_utf8",
                   "this looks like UTF-16 without a byte order mark; save it as UTF-8");
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  require_utf8(bytes);
  return std::string(bytes);
}

void require_utf8(std::string_view text) {
  if (const auto at = utf8::find_invalid(text)) {
    throw BadInput("not_utf8",
                   fmt::format("{}: byte {:#04x} is not valid UTF-8", line_and_column(text, *at),
                               static_cast<uint8_t>(text[*at])));
  }
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t at = 0; (at = text.find(from)) != text.npos; text.remove_prefix(at + from.size())) {
    result.append(text.substr(0, at)).append(to);
  }
  return result.append(text);
}

}  // namespace verbatim
