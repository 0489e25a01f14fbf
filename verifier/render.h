#pragma once

#include <string>

#include "base/error.h"
#include "base/json.h"
#include "verifier/verify.h"

namespace verbatim::verifier {

// For programs, which rely on every name in it.
Json::Object to_json(const Verification& verification);
// For evidence on which no check could be run.
Json::Object to_json(const Error& error);

// For people: a line for each check, then the verdict, with no final newline.
std::string to_text(const Verification& verification);
// For one of many: the name and the verdict, then only the checks that stand in the way.
std::string to_summary(const Verification& verification, std::string_view name);

}  // namespace verbatim::verifier
