#pragma once

#include <optional>
#include <string_view>

#include "initdata/tee_field.h"
#include "verifier/inspect.h"
#include "verifier/verify.h"

// All that the rest of the project knows of a TEE. Each function visits Evidence::hardware, so a
// new alternative there does not compile until tee.cc has its overloads.
namespace verbatim::verifier {

// What evidence says of itself. Nothing here is verified.
struct TeeClaims {
  std::string_view title;  // Such as "TDX quote".
  std::string_view report_data;
  initdata::TeeField initdata_field;
  std::string_view initdata;
  // Whose certificates bear on it: empty for no chip's, and nothing for any chip's.
  std::optional<std::string_view> chip_id;
};

TeeClaims claims_of(const Evidence& evidence);

// With a vTPM's PCRs.
boot::Registers registers_of(const Evidence& evidence);

// Whether the evidence says that its init-data has this digest.
bool claims_initdata(const Evidence& evidence, const std::string& digest);

// Both leave out a vTPM.
Inspection inspect_hardware(const Evidence& evidence);
Verification check_hardware(const Evidence& evidence, const TrustMaterial& material,
                            const Expectations& expected);

}  // namespace verbatim::verifier
