#include "policy/rego/number.h"

#include <cmath>

#include "base/error.h"

namespace verbatim::rego {
namespace {

constexpr double kLargestExactDouble = 0x1p53;

}  // namespace

void refuse_big_number() {
  throw CannotDecide("rego_big_number", "numbers this large are not supported");
}

Number Number::floating(double value) {
  if (!std::isfinite(value)) refuse_big_number();
  return {0, value, true};
}

Number Number::normalized(double value) {
  const Number number = floating(value);
  const auto exact = number.as_exact();
  return exact ? integer(*exact) : number;
}

bool Number::is_whole() const { return !is_floating_ || std::trunc(floating_) == floating_; }

std::optional<Number::Integer> Number::as_exact() const {
  if (!is_floating_) return integer_;
  if (!is_whole() || std::abs(floating_) > kLargestExactDouble) return std::nullopt;
  return static_cast<Integer>(floating_);
}

std::optional<int64_t> Number::as_int64() const {
  if (!is_floating_) {
    if (integer_ < INT64_MIN || integer_ > INT64_MAX) return std::nullopt;
    return static_cast<int64_t>(integer_);
  }
  if (!is_whole() || std::abs(floating_) > 0x1p63) return std::nullopt;
  // Rust's cast saturates, so 2^63 passes for the largest integer.
  return floating_ == 0x1p63 ? INT64_MAX : static_cast<int64_t>(floating_);
}

Number Number::operator+(const Number& other) const {
  if (is_floating_ || other.is_floating_) return normalized(as_double() + other.as_double());
  Integer sum = 0;
  if (__builtin_add_overflow(integer_, other.integer_, &sum)) refuse_big_number();
  return integer(sum);
}

Number Number::operator-(const Number& other) const {
  if (is_floating_ || other.is_floating_) return normalized(as_double() - other.as_double());
  Integer difference = 0;
  if (__builtin_sub_overflow(integer_, other.integer_, &difference)) refuse_big_number();
  return integer(difference);
}

Number Number::operator*(const Number& other) const {
  if (is_floating_ || other.is_floating_) return normalized(as_double() * other.as_double());
  Integer product = 0;
  if (__builtin_mul_overflow(integer_, other.integer_, &product)) refuse_big_number();
  return integer(product);
}

Number Number::operator/(const Number& other) const {
  if (!is_floating_ && !other.is_floating_) {
    if (other.integer_ == -1) {
      if (integer_ == INT64_MIN) refuse_big_number();  // regorus panics.
      return integer(0) - *this;
    }
    if (integer_ % other.integer_ == 0) return integer(integer_ / other.integer_);
  }
  return floating(as_double() / other.as_double());
}

Number Number::operator%(const Number& other) const {
  const auto dividend = as_exact();
  const auto divisor = other.as_exact();
  if (!dividend || !divisor) refuse_big_number();  // regorus panics.
  return integer(*divisor == -1 ? 0 : *dividend % *divisor);
}

Number Number::absolute() const {
  if (is_floating_) return floating(std::abs(floating_));
  return integer_ < 0 ? integer(0) - *this : *this;
}

Number Number::rounded(double (*round)(double)) const {
  return is_floating_ ? normalized(round(floating_)) : *this;
}

std::weak_ordering Number::operator<=>(const Number& other) const {
  const auto left = as_exact();
  const auto right = other.as_exact();
  if (left && right) return *left <=> *right;
  if (as_double() < other.as_double()) return std::weak_ordering::less;
  if (as_double() > other.as_double()) return std::weak_ordering::greater;
  // Two different integers can both equal one large double. That is no order, and what regorus
  // then does depends on the shape of its trees.
  if (is_floating_ != other.is_floating_) refuse_big_number();
  return std::weak_ordering::equivalent;
}

}  // namespace verbatim::rego
