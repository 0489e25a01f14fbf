#pragma once

#include <string_view>
#include <vector>

#include "policy/rego/location.h"

namespace verbatim::rego {

struct Token {
  enum class Kind : uint8_t { kSymbol, kName, kNumber, kString, kRawString, kEnd };

  Kind kind;
  Location where;  // With a string's quotes.
};

// The tokens of `text`, ending with kEnd. Throws PolicyError.
std::vector<Token> tokenize(std::string_view text);

}  // namespace verbatim::rego
