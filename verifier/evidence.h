#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "verifier/collateral.h"
#include "verifier/snp/report.h"
#include "verifier/tdx/quote.h"
#include "verifier/vtpm.h"

namespace verbatim::verifier {

// Well formed, but not yet authentic.
struct Evidence {
  std::variant<snp::Report, tdx::Quote> hardware;
  Collateral attached;  // Certificates that the host sent along.
  std::optional<Vtpm> vtpm;
};

// Takes any form, told by content. Throws BadInput for malformed evidence, and CannotDecide for a
// kind that is not supported.
Evidence parse_evidence(std::string_view file);

// The same, with errors that name the file.
Evidence read_evidence(const std::string& path);

}  // namespace verbatim::verifier
