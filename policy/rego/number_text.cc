// Numbers to and from text. regorus reads a literal exactly, but input through serde_json, and it
// writes a number by handing its decimal digits to serde_json. Each path rounds in its own way.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "policy/rego/number.h"

namespace verbatim::rego {
namespace {

// -12.50e3 is {true, "12", "50", 3}.
struct Parts {
  bool negative = false;
  std::string_view whole;
  std::string_view fraction;
  std::optional<int64_t> exponent;
};

std::optional<Parts> split(std::string_view text) {
  const auto accept = [&text](std::string_view choices) {
    const bool found = !text.empty() && choices.find(text.front()) != choices.npos;
    if (found) text.remove_prefix(1);
    return found;
  };
  const auto digits = [&text] {
    const std::string_view run = text.substr(0, text.find_first_not_of("0123456789"));
    text.remove_prefix(run.size());
    return run;
  };

  Parts parts;
  parts.negative = accept("-");
  parts.whole = digits();
  if (parts.whole.empty() || (parts.whole.size() > 1 && parts.whole[0] == '0')) return std::nullopt;
  if (accept(".")) {
    parts.fraction = digits();
    if (parts.fraction.empty()) return std::nullopt;
  }
  if (accept("eE")) {
    const bool negative = !accept("+") && accept("-");
    const std::string_view run = digits();
    if (run.empty()) return std::nullopt;
    int64_t size = 0;
    for (const char digit : run) size = std::min<int64_t>(size * 10 + (digit - '0'), INT32_MAX);
    parts.exponent = negative ? -size : size;
  }
  return text.empty() ? std::optional(parts) : std::nullopt;
}

// The nearest double, and zero for a number too small to have one.
double nearest_double(std::string_view text) {
  double value = text.starts_with('-') ? -0.0 : 0.0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

// Appends digits while they fit, and returns how many did.
size_t accumulate(std::string_view digits, uint64_t& value) {
  size_t count = 0;
  for (; count < digits.size(); ++count) {
    const auto digit = static_cast<unsigned>(digits[count] - '0');
    if (value > (UINT64_MAX - digit) / 10) break;
    value = value * 10 + digit;
  }
  return count;
}

// The fewest digits that identify a double: 1250.0 is {"", "125", 3}.
struct Shortest {
  std::string_view sign;
  std::string digits;
  int exponent = 0;

  explicit Shortest(double value) : sign(std::signbit(value) ? "-" : "") {
    std::array<char, 32> text;
    char* const end =
        std::to_chars(text.begin(), text.end(), std::abs(value), std::chars_format::scientific).ptr;
    char* const mark = std::find(text.begin(), end, 'e');
    digits.assign(text.begin(), mark);
    std::erase(digits, '.');
    std::from_chars(mark + (mark[1] == '+' ? 2 : 1), end, exponent);
  }

  std::string positional() const {
    std::string text = digits;
    if (exponent < 0) text.insert(0, static_cast<size_t>(-exponent), '0');
    const size_t point = static_cast<size_t>(std::max(exponent, 0)) + 1;
    point < text.size() ? text.insert(point, ".") : text.append(point - text.size(), '0');
    return std::string(sign) + text;
  }
};

}  // namespace

bool is_json_number(std::string_view text) { return split(text).has_value(); }

std::string format_integer(Number::Integer value, unsigned base) {
  std::string text;
  for (Number::Integer rest = value; text.empty() || rest != 0; rest /= base) {
    text += "0123456789abcdef"[std::abs(static_cast<int>(rest % base))];
  }
  if (value < 0) text += '-';
  std::reverse(text.begin(), text.end());
  return text;
}

Number Number::from_literal(std::string_view text) {
  const Parts parts = split(text).value();
  const std::string_view fraction =
      parts.fraction.substr(0, parts.fraction.find_last_not_of('0') + 1);
  int64_t zeros = parts.exponent.value_or(0) - static_cast<int64_t>(fraction.size());
  if (zeros < 0 || (!parts.exponent && !parts.fraction.empty())) {
    if (!from_json(text)) refuse_big_number();
    return floating(nearest_double(text));
  }
  if (zeros > 1000) refuse_big_number();

  Number value = integer(0);
  for (const std::string_view digits : {parts.whole, fraction}) {
    for (const char digit : digits) value = value * integer(10) + integer(digit - '0');
  }
  for (; zeros > 0; --zeros) value = value * integer(10);
  return parts.negative ? integer(0) - value : value;
}

// serde_json keeps the digits that fit in 64 bits, and scales them by one power of ten.
std::optional<Number> Number::from_json(std::string_view text) {
  const Parts parts = split(text).value();
  uint64_t digits = 0;
  const size_t dropped = parts.whole.size() - accumulate(parts.whole, digits);
  if (dropped == 0 && parts.fraction.empty() && !parts.exponent) {
    if (!parts.negative) return integer(digits);
    if (digits != 0 && digits <= uint64_t{1} << 63) return integer(-static_cast<Integer>(digits));
  }
  int64_t exponent = parts.exponent.value_or(0) + static_cast<int64_t>(dropped);
  exponent -= static_cast<int64_t>(accumulate(parts.fraction, digits));

  auto value = static_cast<double>(digits);
  for (; exponent < -308 && value != 0; exponent += 308) value /= 1e308;
  if (value != 0) {
    if (exponent > 308) return std::nullopt;
    const double scale = nearest_double(fmt::format("1e{}", std::abs(exponent)));
    value = exponent < 0 ? value / scale : value * scale;
  }
  if (std::isinf(value)) return std::nullopt;
  return floating(parts.negative ? -value : value);
}

std::string Number::to_decimal() const {
  return is_floating_ ? Shortest(floating_).positional() : format_integer(integer_, 10);
}

std::string Number::to_json() const {
  std::string decimal = to_decimal();
  const std::optional<Number> reread = from_json(decimal);
  if (!reread) refuse_big_number();
  if (!reread->is_floating_) return decimal;

  const Shortest shortest(reread->floating_);
  if (shortest.exponent >= -5 && shortest.exponent <= 15) {
    return shortest.positional() + (reread->is_whole() ? ".0" : "");
  }
  return fmt::format("{}{}{}{}e{:+}", shortest.sign, shortest.digits[0],
                     shortest.digits.size() > 1 ? "." : "", shortest.digits.substr(1),
                     shortest.exponent);
}

}  // namespace verbatim::rego
