#include "policy/regex/letter_case.h"

#include <fmt/core.h>

#include <utility>

#include "base/error.h"
#include "base/utf8.h"
#include "policy/regex/property.h"
#include "policy/regex/unicode.h"

namespace verbatim::regex {
namespace {

constexpr char32_t kCaseBit = 'a' - 'A';
constexpr char32_t kDottedCapitalI = 0x130;
constexpr char32_t kCapitalSigma = 0x3A3;
constexpr char32_t kFinalSigma = 0x3C2;

// Letters whose capital is several characters, which the C library cannot express.
constexpr std::pair<char32_t, std::string_view> kLongCapitals[] = {
    {0xDF, "SS"},
    {0x149, "\u02BCN"},
    {0x1F0, "J\u030C"},
    {0x390, "\u0399\u0308\u0301"},
    {0x3B0, "\u03A5\u0308\u0301"},
    {0x587, "\u0535\u0552"},
    {0xFB00, "FF"},
    {0xFB01, "FI"},
    {0xFB02, "FL"},
    {0xFB03, "FFI"},
    {0xFB04, "FFL"},
    {0xFB05, "ST"},
    {0xFB06, "ST"},
};

// The others are rare, and all in these blocks: polytonic Greek, Armenian ligatures and five
// letters for transliteration.
bool may_have_long_capital(char32_t code) {
  static const CodeSet blocks{
      {0x1E96, 0x1E9A}, {0x1F50, 0x1F56}, {0x1F80, 0x1FFC}, {0xFB13, 0xFB17}};
  return blocks.contains(code);
}

// Unicode's Case_Ignorable: marks, modifiers, and punctuation that may stand within a word.
bool is_case_ignorable(char32_t code) {
  constexpr std::u32string_view kWithinWords =
      U"'.:\u00B7\u0387\u055F\u05F4\u2018\u2019\u2024\u2027\uFE13\uFE52\uFE55\uFF07\uFF0E\uFF1A";
  static const Property& categories = *borrowed_property("Mn Me Cf Lm Sk");
  return kWithinWords.find(code) != kWithinWords.npos || categories.contains(code);
}

bool is_cased(char32_t code) {
  static const Property& title_case = *borrowed_property("Lt");
  return lowercase_property().contains(code) || uppercase_property().contains(code) ||
         title_case.contains(code);
}

bool starts_with_cased(std::string_view text) {
  while (!text.empty()) {
    const utf8::Character first = utf8::decode(text);
    if (!is_case_ignorable(first.code)) return is_cased(first.code);
    text.remove_prefix(first.size);
  }
  return false;
}

bool ends_with_cased(std::string_view text) {
  for (size_t offset = text.size(); offset-- > 0;) {
    if (utf8::is_continuation(text[offset])) continue;
    const char32_t code = utf8::decode(text.substr(offset)).code;
    if (!is_case_ignorable(code)) return is_cased(code);
  }
  return false;
}

void append_capital(std::string& result, char32_t code) {
  for (const auto& [small, capital] : kLongCapitals) {
    if (code == small) {
      result += capital;
      return;
    }
  }
  if (may_have_long_capital(code)) {
    throw CannotDecide(
        "unicode_long_capital",
        fmt::format("the upper case of {} may be several characters", code_name(code)));
  }
  utf8::append(result, simple_uppercase(code));
}

}  // namespace

std::string to_lowercase(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  for (size_t offset = 0; offset < text.size();) {
    const auto [code, size, valid] = utf8::decode(text.substr(offset));
    if (code <= kLastAscii) {
      result += static_cast<char>(code >= 'A' && code <= 'Z' ? code + kCaseBit : code);
    } else if (code == kDottedCapitalI) {
      result += "i\u0307";
    } else if (code == kCapitalSigma && ends_with_cased(text.substr(0, offset)) &&
               !starts_with_cased(text.substr(offset + size))) {
      utf8::append(result, kFinalSigma);
    } else {
      utf8::append(result, simple_lowercase(code));
    }
    offset += size;
  }
  return result;
}

std::string to_uppercase(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const auto [code, size, valid] = utf8::decode(text);
    if (code <= kLastAscii) {
      result += static_cast<char>(code >= 'a' && code <= 'z' ? code - kCaseBit : code);
    } else {
      append_capital(result, code);
    }
    text.remove_prefix(size);
  }
  return result;
}

}  // namespace verbatim::regex
