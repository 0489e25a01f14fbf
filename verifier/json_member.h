#pragma once

#include <string_view>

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

}  // namespace verbatim::verifier
