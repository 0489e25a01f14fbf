#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace verbatim::rego {

// A number as regorus keeps it: an exact integer or a double, never a decimal, so 0.1 + 0.2 is not
// 0.3. regorus's integers are unbounded. These have 128 bits, and an operation that needs more, or
// whose result is not finite, throws CannotDecide.
class Number {
 public:
  using Integer = __int128;

  static Number integer(Integer value) { return {value, 0, false}; }
  static Number floating(double value);

  // A JSON number in policy text. 1e2 is an integer, and 1.0 a double.
  static Number from_literal(std::string_view text);
  // A JSON number as serde_json reads it, which is not always the nearest double. Empty if it
  // is out of range.
  static std::optional<Number> from_json(std::string_view text);

  bool is_floating() const { return is_floating_; }
  bool is_whole() const;
  double as_double() const { return is_floating_ ? floating_ : static_cast<double>(integer_); }
  // An integer, or a whole double of at most 2^53.
  std::optional<Integer> as_exact() const;
  // Any whole number that fits.
  std::optional<int64_t> as_int64() const;

  Number operator+(const Number& other) const;
  Number operator-(const Number& other) const;
  Number operator*(const Number& other) const;
  // The divisor is not zero. For the remainder, both numbers are whole.
  Number operator/(const Number& other) const;
  Number operator%(const Number& other) const;
  Number absolute() const;
  // Applies floor, ceil or round.
  Number rounded(double (*round)(double)) const;

  std::weak_ordering operator<=>(const Number& other) const;
  bool operator==(const Number& other) const { return std::is_eq(*this <=> other); }

  // Without an exponent, as sprintf writes it.
  std::string to_decimal() const;
  // As prints and JSON have it.
  std::string to_json() const;

 private:
  Number(Integer integer, double floating, bool is_floating)
      : integer_(integer), floating_(floating), is_floating_(is_floating) {}
  static Number normalized(double value);

  Integer integer_;
  double floating_;
  bool is_floating_;
};

// Whether `text` is exactly one number in JSON's grammar.
bool is_json_number(std::string_view text);

// Lower-case digits, after a minus sign if negative.
std::string format_integer(Number::Integer value, unsigned base);

[[noreturn]] void refuse_big_number();

}  // namespace verbatim::rego
