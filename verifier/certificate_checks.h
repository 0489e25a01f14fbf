#pragma once

#include <optional>

#include "verifier/check.h"
#include "verifier/trust_material.h"

// What every link of a chain must pass, whoever the vendor.
namespace verbatim::verifier {

inline constexpr const char* kRevoked = "certificate_revoked";

std::string describe_untrusted(const Certificate& root);

std::optional<Finding> date_fault(const Certificate& certificate, Time time);

// Passes if `issuer` signed a list that is current, and none that names `certificate`.
Finding check_revocation(const Certificate& certificate, const Certificate& issuer,
                         const TrustMaterial& material);

}  // namespace verbatim::verifier
