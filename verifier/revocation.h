#pragma once

#include <vector>

#include "verifier/check.h"
#include "verifier/timestamp.h"
#include "verifier/x509.h"

namespace verbatim::verifier {

// Passes if `issuer` signed a list that is current at `time`, and none that names `certificate`.
Finding check_revocation(const Certificate& certificate, const Certificate& issuer,
                         const std::vector<Crl>& crls, Time time);

}  // namespace verbatim::verifier
