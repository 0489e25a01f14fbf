#include "policy/regex/named_class.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/escape.h"
#include "base/utf8.h"

namespace verbatim::regex {
namespace {

using namespace std::string_view_literals;

// Each pair of characters is a range.
constexpr std::pair<std::string_view, std::string_view> kAsciiClasses[] = {
    {"alnum", "09AZaz"},
    {"alpha", "AZaz"},
    {"ascii", "\0\x7F"sv},
    {"blank", "\t\t  "},
    {"cntrl", "\0\x1F\x7F\x7F"sv},
    {"digit", "09"},
    {"graph", "!~"},
    {"lower", "az"},
    {"print", " ~"},
    {"punct", "!/:@[`{~"},
    {"space", "\t\r  "},
    {"upper", "AZ"},
    {"word", "09AZ__az"},
    {"xdigit", "09AFaf"},
};

// The general categories that RE2 has, by its name and by their long one.
constexpr std::pair<std::string_view, std::string_view> kCategories[] = {
    {"L", "letter"},
    {"Lu", "uppercaseletter"},
    {"Ll", "lowercaseletter"},
    {"Lt", "titlecaseletter"},
    {"Lm", "modifierletter"},
    {"Lo", "otherletter"},
    {"M", "mark"},
    {"Mn", "nonspacingmark"},
    {"Mc", "spacingmark"},
    {"Me", "enclosingmark"},
    {"N", "number"},
    {"Nd", "decimalnumber"},
    {"Nl", "letternumber"},
    {"No", "othernumber"},
    {"P", "punctuation"},
    {"Pc", "connectorpunctuation"},
    {"Pd", "dashpunctuation"},
    {"Ps", "openpunctuation"},
    {"Pe", "closepunctuation"},
    {"Pi", "initialpunctuation"},
    {"Pf", "finalpunctuation"},
    {"Po", "otherpunctuation"},
    {"S", "symbol"},
    {"Sm", "mathsymbol"},
    {"Sc", "currencysymbol"},
    {"Sk", "modifiersymbol"},
    {"So", "othersymbol"},
    {"Z", "separator"},
    {"Zs", "spaceseparator"},
    {"C", "other"},
    {"Cc", "control"},
    {"Cf", "format"},
    {"Co", "privateuse"},
};

constexpr char32_t kLastWhiteSpace = 0x3000;

bool is_letter(char byte) { return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z'); }
bool is_separator(char byte) { return byte == ' ' || byte == '_' || byte == '-'; }
char to_small(char byte) { return is_letter(byte) ? static_cast<char>(byte | 0x20) : byte; }
char to_capital(char byte) { return is_letter(byte) ? static_cast<char>(byte & ~0x20) : byte; }

std::string_view without_is(std::string_view name) {
  const bool has_is = name.size() >= 2 && to_small(name[0]) == 'i' && to_small(name[1]) == 's';
  return name.substr(has_is ? 2 : 0);
}

// Rust compares names without case, separators, a leading "is" or anything beyond ASCII.
std::string loosely(std::string_view name) {
  std::string loose;
  for (const char byte : without_is(name)) {
    if (!is_separator(byte) && static_cast<unsigned char>(byte) <= kLastAscii) {
      loose += to_small(byte);
    }
  }
  // "isc" is a name of its own, ISO_Comment.
  return loose == "c" && without_is(name) != name ? "isc" : loose;
}

const CodeSet& white_space() {
  static const CodeSet members = [] {
    std::vector<CodeRange> found;
    for (char32_t code = 0; code <= kLastWhiteSpace; ++code) {
      if (utf8::is_white_space(code)) found.push_back({code, code});
    }
    return CodeSet(std::move(found));
  }();
  return members;
}

std::optional<CharClass> borrowed(std::string_view names) {
  const Property* property = borrowed_property(names);
  if (property == nullptr) return std::nullopt;
  return CharClass(*property);
}

std::optional<CharClass> category(std::string_view loose) {
  for (const auto& [brief, full] : kCategories) {
    if (loose == full || loose == loosely(brief)) return borrowed(brief);
  }
  if (loose == "any") return CharClass(~CodeSet());
  if (loose == "ascii") return CharClass(CodeSet{{0, kLastAscii}});
  if (loose == "assigned") return borrowed("L M N P S Z Cc Cf Co");
  if (loose == "cn" || loose == "unassigned") return category("assigned")->negated();
  if (loose == "lc" || loose == "casedletter") return borrowed("Lu Ll Lt");
  if (loose == "zl" || loose == "lineseparator") return CharClass(CodeSet{{0x2028, 0x2028}});
  if (loose == "zp" || loose == "paragraphseparator") return CharClass(CodeSet{{0x2029, 0x2029}});
  if (loose == "cntrl") return borrowed("Cc");
  if (loose == "combiningmark") return borrowed("M");
  if (loose == "digit") return borrowed("Nd");
  if (loose == "punct") return borrowed("P");
  return std::nullopt;
}

std::optional<CharClass> binary_property(std::string_view loose) {
  if (loose == "alphabetic" || loose == "alpha") return CharClass(alphabetic_property());
  if (loose == "lowercase" || loose == "lower") return CharClass(lowercase_property());
  if (loose == "uppercase" || loose == "upper") return CharClass(uppercase_property());
  if (loose == "whitespace" || loose == "wspace" || loose == "space") {
    return CharClass(white_space());
  }
  if (loose == "asciihexdigit" || loose == "ahex") return CharClass(*ascii_class("xdigit"));
  return std::nullopt;
}

// RE2 knows a script by one spelling, such as Old_Italic.
std::optional<CharClass> script(std::string_view name) {
  std::string spelling;
  for (const char byte : without_is(name)) {
    const bool starts_word = spelling.empty() || spelling.back() == '_';
    if (is_letter(byte)) {
      spelling += starts_word ? to_capital(byte) : to_small(byte);
    } else if (!is_separator(byte)) {
      return std::nullopt;
    } else if (!starts_word) {
      spelling += '_';
    }
  }
  if (spelling.ends_with('_')) spelling.pop_back();
  // RE2 keeps categories and scripts in one name space.
  if (spelling == "Any" || (spelling.size() <= 2 && spelling != "Yi")) return std::nullopt;
  return borrowed(spelling);
}

// No name of Rust's is this short, or has such a character.
bool cannot_be_a_name(std::string_view loose) {
  return loose.size() < 2 || !std::ranges::all_of(loose, [](char byte) {
           return is_letter(byte) || (byte >= '0' && byte <= '9');
         });
}

[[noreturn]] void refuse_name(std::string_view name) {
  throw CannotDecide(
      "regex_unicode_class",
      fmt::format("the Unicode class {} is not one that Verbatim knows", quote_start(name)));
}

}  // namespace

std::optional<CodeSet> ascii_class(std::string_view name) {
  for (const auto& [known, ends] : kAsciiClasses) {
    if (name != known) continue;
    std::vector<CodeRange> ranges;
    for (size_t i = 0; i < ends.size(); i += 2) {
      ranges.push_back({static_cast<char32_t>(ends[i]), static_cast<char32_t>(ends[i + 1])});
    }
    return CodeSet(std::move(ranges));
  }
  return std::nullopt;
}

CharClass perl_class(char32_t letter, bool unicode) {
  if (letter == 's') return CharClass(unicode ? white_space() : *ascii_class("space"));
  if (unicode) return CharClass(letter == 'd' ? digit_property() : word_property());
  return CharClass(*ascii_class(letter == 'd' ? "digit" : "word"));
}

std::optional<CharClass> unicode_class(std::string_view name) {
  const std::string loose = loosely(name);
  if (auto found = category(loose)) return found;
  if (auto found = binary_property(loose)) return found;
  if (auto found = script(name)) return found;
  if (cannot_be_a_name(loose)) return std::nullopt;
  refuse_name(name);
}

std::optional<CharClass> unicode_class(std::string_view key, std::string_view value) {
  const std::string loose = loosely(key);
  // Every category is known here, so any other value is an error.
  if (loose == "gc" || loose == "generalcategory") return category(loosely(value));
  if (loose == "sc" || loose == "script") {
    if (auto found = script(value)) return found;
  }
  if (cannot_be_a_name(loose)) return std::nullopt;
  refuse_name(fmt::format("{}={}", key, value));
}

}  // namespace verbatim::regex
