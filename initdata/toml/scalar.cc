#include "initdata/toml/scalar.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <string>

#include "base/escape.h"
#include "base/hex.h"

namespace verbatim::initdata::toml {
namespace {

bool skip_one_of(Scanner& word, std::string_view choices) {
  return choices.find(word.peek()) != choices.npos && !word.take(1).empty();
}

// digits = DIGIT *( DIGIT / "_" DIGIT ). Gives them without underscores, or nothing.
std::string read_digits(Scanner& word, int radix) {
  std::string digits(word.take_while([radix](char byte) {
    return byte == '_' || (hex_digit(byte) >= 0 && hex_digit(byte) < radix);
  }));
  if (digits.starts_with('_') || digits.ends_with('_') || digits.find("__") != digits.npos) {
    return "";
  }
  std::erase(digits, '_');
  return digits;
}

// TOML promises 64 bits. The agent's parser takes whatever fits an i128 or a u128.
bool fits_128_bits(Scanner& word, std::string_view digits, int radix, bool negative) {
  __uint128_t value = 0;
  for (const char digit : digits) {
    if (__builtin_mul_overflow(value, radix, &value) ||
        __builtin_add_overflow(value, hex_digit(digit), &value)) {
      return false;
    }
  }
  if (value > __uint128_t{INT64_MAX} + (negative ? 1 : 0)) word.note_lax_syntax(0);
  return !negative || value <= __uint128_t{1} << 127;
}

bool is_number(Scanner& word) {
  if (const int radix = word.skip("0x") ? 16 : word.skip("0o") ? 8 : word.skip("0b") ? 2 : 0) {
    const std::string digits = read_digits(word, radix);
    return word.at_end() && !digits.empty() && fits_128_bits(word, digits, radix, false);
  }
  const bool negative = word.peek() == '-';
  skip_one_of(word, "+-");
  if (word.rest() == "inf" || word.rest() == "nan") return true;
  const std::string whole = read_digits(word, 10);
  if (whole.empty() || (whole.size() > 1 && whole.front() == '0')) return false;
  if (word.at_end()) return fits_128_bits(word, whole, 10, negative);

  std::string number = whole;
  if (word.skip(".")) {
    number += "." + read_digits(word, 10);
    if (!is_digit(number.back())) return false;
  }
  if (skip_one_of(word, "eE")) {
    number += word.peek() == '-' ? "e-" : "e";
    skip_one_of(word, "+-");
    number += read_digits(word, 10);
    if (!is_digit(number.back())) return false;
  }
  return word.at_end() && std::isfinite(std::strtod(number.c_str(), nullptr));
}

// Exactly `width` digits, whose value is at most `max`; or -1.
int read_field(Scanner& word, size_t width, int max) {
  const std::string_view digits = word.take_while(is_digit);
  if (digits.size() != width) return -1;
  int value = 0;
  for (const char digit : digits) value = value * 10 + (digit - '0');
  return value <= max ? value : -1;
}

// full-date = 4DIGIT "-" 2DIGIT "-" 2DIGIT
bool skip_date(Scanner& word) {
  const int year = read_field(word, 4, 9999);
  if (year < 0 || !word.skip("-")) return false;
  const int month = read_field(word, 2, 12);
  if (month < 1 || !word.skip("-")) return false;
  const bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
  const std::array days = {31, leap ? 29 : 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  return read_field(word, 2, days[static_cast<size_t>(month - 1)]) >= 1;
}

bool skip_hour_and_minute(Scanner& word) {
  return read_field(word, 2, 23) >= 0 && word.skip(":") && read_field(word, 2, 59) >= 0;
}

// partial-time = hour ":" minute [ ":" second [ "." 1*DIGIT ] ]
bool skip_time(Scanner& word) {
  if (!skip_hour_and_minute(word)) return false;
  if (!word.skip(":")) {
    word.note_version_1_1_syntax(word.offset());
    return true;
  }
  const int second = read_field(word, 2, 60);
  if (second == 60) word.note_lax_syntax(0);
  return second >= 0 && (!word.skip(".") || !word.take_while(is_digit).empty());
}

bool is_date_or_time(Scanner& word) {
  if (word.rest().find(':') == 2) return skip_time(word) && word.at_end();
  if (!skip_date(word)) return false;
  if (word.at_end()) return true;
  if (!skip_one_of(word, "Tt ") || !skip_time(word)) return false;
  if (skip_one_of(word, "+-")) return skip_hour_and_minute(word) && word.at_end();
  skip_one_of(word, "Zz");
  return word.at_end();
}

bool is_scalar_character(char byte) {
  return is_bare_key_character(byte) || byte == '+' || byte == '.' || byte == ':';
}

}  // namespace

void skip_unquoted_scalar(Scanner& scanner) {
  const size_t start = scanner.offset();
  std::string text(scanner.take_while(is_scalar_character));
  if (text.empty()) scanner.fail_expecting("a value");
  // One space may join a date to its time.
  if (scanner.peek() == ' ' && scanner.rest().size() > 1 && is_digit(scanner.rest()[1])) {
    text += scanner.take(1);
    text += scanner.take_while(is_scalar_character);
  }
  Scanner number(text);
  Scanner word(text);
  if (text != "true" && text != "false" && !is_number(number) && !is_date_or_time(word)) {
    scanner.fail(start, quote_start(text) +
                            " is no boolean, number or date in range; a string needs quotes");
  }
  if (word.hazards().version_1_1_syntax) scanner.note_version_1_1_syntax(start);
  if (number.hazards().lax_syntax || word.hazards().lax_syntax) scanner.note_lax_syntax(start);
}

}  // namespace verbatim::initdata::toml
