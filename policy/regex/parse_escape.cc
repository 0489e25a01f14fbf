#include "policy/regex/parse_escape.h"

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/hex.h"
#include "policy/regex/named_class.h"

namespace verbatim::regex {
namespace {

bool is_ascii_letter(char32_t code) {
  return (code >= 'a' && code <= 'z') || (code >= 'A' && code <= 'Z');
}

char32_t with_hex_digit(char32_t value, char32_t digit) {
  const int digit_value = digit <= kLastAscii ? hex_digit(static_cast<char>(digit)) : -1;
  require_valid(digit_value >= 0);
  value = value * 16 + static_cast<char32_t>(digit_value);
  require_valid(value <= kLastCode);
  return value;
}

// hex = `width` digits | "{" digit+ "}"
char32_t parse_hex(Cursor& cursor, int width) {
  char32_t code = 0;
  if (cursor.skip_ignored().take_if("{")) {
    do {
      code = with_hex_digit(code, cursor.skip_ignored().take());
    } while (!cursor.skip_ignored().take_if("}"));
  } else {
    for (int i = 0; i < width; ++i) code = with_hex_digit(code, cursor.skip_ignored().take());
    // Under (?-u), \xFF is a byte, which could match half a character.
    require_valid(cursor.flags.unicode || width != 2 || code <= kLastAscii);
  }
  require_valid(code <= kBeforeSurrogates || code >= kAfterSurrogates);
  return code;
}

// property = letter | "{" name "}" | "{" key ("!=" | ":" | "=") value "}"
CharClass parse_property(Cursor& cursor, bool negated) {
  require_valid(cursor.flags.unicode);
  std::string name;
  if (cursor.skip_ignored().take_if("{")) {
    while (!cursor.skip_ignored().take_if("}")) utf8::append(name, cursor.take());
  } else {
    utf8::append(name, cursor.take());
  }

  std::optional<CharClass> members;
  if (const size_t unequal = name.find("!="); unequal != name.npos) {
    members = unicode_class(name.substr(0, unequal), name.substr(unequal + 2));
    negated = !negated;
  } else if (const size_t equal = name.find(name.find(':') != name.npos ? ':' : '=');
             equal != name.npos) {
    members = unicode_class(name.substr(0, equal), name.substr(equal + 1));
  } else {
    members = unicode_class(name);
  }
  require_valid(members.has_value());
  return apply_flags(std::move(*members), negated, cursor.flags);
}

// These classes hold every case of their members already.
CharClass parse_perl_class(char32_t letter, Flags flags) {
  const bool negated = letter < 'a';
  flags.any_case = false;
  return apply_flags(perl_class(letter | 0x20, flags.unicode), negated, flags);
}

// \b{start} names a boundary, while \b{2} repeats one.
Assertion parse_boundary(Cursor& cursor) {
  Cursor ahead = cursor;
  if (!ahead.take_if("{") || !is_ascii_letter(ahead.skip_ignored().peek())) {
    return Assertion::kWordBoundary;
  }
  std::string name;
  while (!ahead.skip_ignored().take_if("}")) utf8::append(name, ahead.take());
  cursor = ahead;
  if (name == "start") return Assertion::kWordStart;
  if (name == "end") return Assertion::kWordEnd;
  if (name == "start-half") return Assertion::kNoWordBefore;
  require_valid(name == "end-half");
  return Assertion::kNoWordAfter;
}

}  // namespace

Escape parse_escape(Cursor& cursor) {
  const char32_t code = cursor.take();
  constexpr std::u32string_view kControlNames = U"afnrtv";
  constexpr std::u32string_view kControls = U"\a\f\n\r\t\v";
  if (const size_t i = kControlNames.find(code); i != kControlNames.npos) return kControls[i];
  switch (code) {
    case 'x':
      return parse_hex(cursor, 2);
    case 'u':
      return parse_hex(cursor, 4);
    case 'U':
      return parse_hex(cursor, 8);
    case 'p':
    case 'P':
      return parse_property(cursor, code == 'P');
    case 'd':
    case 'D':
    case 's':
    case 'S':
    case 'w':
    case 'W':
      return parse_perl_class(code, cursor.flags);
    case 'A':
      return Assertion::kTextStart;
    case 'z':
      return Assertion::kTextEnd;
    case 'b':
      return parse_boundary(cursor);
    case 'B':
      return Assertion::kNotWordBoundary;
    case '<':
      return Assertion::kWordStart;
    case '>':
      return Assertion::kWordEnd;
    default:
      require_valid(code <= kLastAscii && !is_ascii_letter(code) && (code < '0' || code > '9'));
      return code;
  }
}

CharClass apply_flags(CharClass members, bool negated, const Flags& flags) {
  if (!flags.unicode) {
    // A class of bytes must stay within ASCII, or it could match half a character.
    require_valid(!negated && members.listed().is_ascii());
    return flags.any_case ? CharClass(in_any_ascii_case(members.listed())) : members;
  }
  if (flags.any_case) members = members.in_any_case();
  return negated ? members.negated() : members;
}

}  // namespace verbatim::regex
