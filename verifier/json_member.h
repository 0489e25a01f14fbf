#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "base/error.h"
#include "base/escape.h"
#include "base/json.h"

namespace verbatim::verifier {

// Reads a member of an object, and names its key in any error.
template <typename Read>
auto member(const Json& object, std::string_view key, Read read) {
  const Json& value = object.at(key);
  return within(quote(key), [&] { return read(value); });
}

template <typename Integer = uint8_t>
Integer number_up_to(std::type_identity_t<Integer> maximum, const Json& json) {
  const uint64_t value = json.unsigned_integer();
  if (value <= maximum) return static_cast<Integer>(value);
  throw BadInput("expect_range",
                 std::to_string(value) + " is not between 0 and " + std::to_string(maximum));
}

}  // namespace verbatim::verifier
