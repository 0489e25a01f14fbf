#pragma once

#include <string>

#include "verifier/verify.h"

namespace verbatim::verifier {

// REPORT_DATA, or on Azure what the vTPM has quoted in its place.
std::string nonce_of(const Evidence& evidence);

// For evidence with a request: it must bind the request's nonce, key and any init-data. That
// init-data is the guest's own word, so it is never taken for the expected one.
void appraise_request(const Evidence& evidence, const Expectations& expected,
                      Verification& verification);

}  // namespace verbatim::verifier
