#pragma once

#include <string>

#include "base/json.h"
#include "verifier/evidence.h"

namespace verbatim::verifier {

// What evidence claims, with nothing checked.
struct Inspection {
  std::string tee;
  Json::Object fields;
  Json::Object vtpm;  // Empty without a TPM quote.
  // An expectations file for guests like this one. It has no nonce, and waives nothing.
  Json::Object expectations;
};

Inspection inspect(const Evidence& evidence);

}  // namespace verbatim::verifier
