#pragma once

#include <string_view>

#include "verifier/boot/registers.h"
#include "verifier/check.h"
#include "verifier/expectations.h"
#include "verifier/mismatch.h"

// The comparisons that are the same for every TEE.
namespace verbatim::verifier {

Finding check_measurement(std::string_view measurement, const Expectations& expected);

// The measurement, and any RTMRs that are expected.
Finding check_registers(const boot::Registers& found, const Expectations& expected);

Finding check_nonce(std::string_view field, std::string_view report_data,
                    const Expectations& expected);

// `binding` is the whole of the field that the host sets at launch, and `field` is its name.
Finding check_initdata(std::string_view field, std::string_view binding,
                       const Expectations& expected);
// For a field that holds `bind(digest)` instead of the digest, cut or padded.
Finding check_initdata(std::string_view field, std::string_view binding,
                       const Expectations& expected, const Bind& bind);

}  // namespace verbatim::verifier
