#include "initdata/toml/string.h"

#include <fmt/core.h>

#include "base/escape.h"
#include "base/hex.h"
#include "base/utf8.h"

namespace verbatim::initdata::toml {
namespace {

// escaped = "\" ( %x22 / "\" / "b" / "e" / "f" / "n" / "r" / "t" / "x" 2HEX / "u" 4HEX / "U" 8HEX )
void read_escape(Scanner& scanner, std::string& value) {
  constexpr std::string_view kLetters = "\"\\befnrt";
  constexpr std::string_view kMeanings = "\"\\\b\x1B\f\n\r\t";
  constexpr std::string_view kHexLetters = "xuU";
  const size_t start = scanner.offset();
  scanner.expect("\\");
  const char letter = scanner.peek();
  if (letter == 'e' || letter == 'x') scanner.note_version_1_1_syntax(start);
  if (const size_t index = kLetters.find(letter); index != kLetters.npos) {
    scanner.take(1);
    value += kMeanings[index];
    return;
  }
  const size_t width = kHexLetters.find(letter);
  if (width == kHexLetters.npos) scanner.fail_expecting("an escape after the backslash");
  scanner.take(1);
  char32_t code = 0;
  for (size_t digits = size_t{2} << width; digits > 0; --digits) {
    const int digit = hex_digit(scanner.peek());
    if (digit < 0) scanner.fail_expecting("a hexadecimal digit");
    scanner.take(1);
    code = code << 4 | static_cast<char32_t>(digit);
  }
  if (code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) {
    scanner.fail(start, "this escape is not a Unicode character");
  }
  utf8::append(value, code);
}

// mlb-escaped-nl = "\" ws newline *( wschar / newline )
bool skip_escaped_newline(Scanner& scanner) {
  Scanner ahead = scanner;
  ahead.expect("\\");
  ahead.skip_spaces();
  if (!ahead.skip_newline()) return false;
  do {
    ahead.skip_spaces();
  } while (ahead.skip_newline());
  scanner = ahead;
  return true;
}

std::string_view take_ordinary_text(Scanner& scanner, char delimiter) {
  return scanner.take_while([delimiter](char byte) {
    return byte != delimiter && !is_control(byte) && (byte != '\\' || delimiter == '\'');
  });
}

[[noreturn]] void fail_in_string(const Scanner& scanner, size_t start) {
  const std::string_view rest = scanner.rest();
  if (rest.empty() || rest.starts_with("\n") || rest.starts_with("\r\n")) {
    scanner.fail(start, "this string is never closed");
  }
  scanner.fail(scanner.offset(), fmt::format("a string cannot hold the control character {}",
                                             quote(rest.substr(0, 1))));
}

std::string read_multi_line_string(Scanner& scanner) {
  const size_t start = scanner.offset();
  const char delimiter = scanner.take(3).front();
  scanner.skip_newline();
  std::string value;
  while (true) {
    value += take_ordinary_text(scanner, delimiter);
    const size_t at = scanner.offset();
    if (scanner.peek() == delimiter) {
      // Up to two quotes may stand directly before the closing three.
      const size_t count = scanner.take_while([&](char byte) { return byte == delimiter; }).size();
      if (count > 5) scanner.fail(at, "too many quotes at the end of a string");
      value.append(count % 3, delimiter);
      if (count >= 3) return value;
    } else if (scanner.peek() == '\\') {
      if (!skip_escaped_newline(scanner)) read_escape(scanner, value);
    } else if (scanner.skip("\n")) {
      value += '\n';
    } else if (scanner.skip("\r\n")) {
      // TOML lets a parser make this "\n". The agent's does not.
      scanner.note_crlf_in_string(at);
      value += "\r\n";
    } else {
      fail_in_string(scanner, start);
    }
  }
}

}  // namespace

std::string read_one_line_string(Scanner& scanner) {
  const size_t start = scanner.offset();
  const std::string_view delimiter = scanner.take(1);
  std::string value;
  while (true) {
    value += take_ordinary_text(scanner, delimiter.front());
    if (scanner.skip(delimiter)) return value;
    if (scanner.peek() != '\\') fail_in_string(scanner, start);
    read_escape(scanner, value);
  }
}

std::string read_string(Scanner& scanner) {
  const bool multi_line = scanner.rest().starts_with("'''") || scanner.rest().starts_with(R"(""")");
  return multi_line ? read_multi_line_string(scanner) : read_one_line_string(scanner);
}

}  // namespace verbatim::initdata::toml
