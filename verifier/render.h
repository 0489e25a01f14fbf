#pragma once

#include <string>

#include "base/json.h"
#include "verifier/verify.h"

namespace verbatim::verifier {

// For programs, which rely on every name in it.
Json to_json(const Verification& verification);

// For people: a line for each check, then the verdict, with no final newline.
std::string to_text(const Verification& verification);

}  // namespace verbatim::verifier
