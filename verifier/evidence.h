#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "verifier/collateral.h"
#include "verifier/event_log.h"
#include "verifier/kbs_request.h"
#include "verifier/snp/report.h"
#include "verifier/tdx/quote.h"
#include "verifier/vtpm.h"

namespace verbatim::verifier {

// Room for a quote with its event log.
inline constexpr size_t kMaxEvidenceSize = size_t{8} << 20;

// Well formed, but not yet authentic.
struct Evidence {
  std::variant<snp::Report, tdx::Quote> hardware;
  Collateral attached;  // Certificates that the host sent along.
  std::optional<Vtpm> vtpm;
  std::optional<KbsRequest> request;
  std::string attached_log;           // As the guest sent it, and not yet parsed.
  std::optional<EventLog> event_log;  // From the caller, in its place. It must replay.
};

// Takes any form, told by content. Throws BadInput for malformed evidence, and CannotDecide for a
// kind that is not supported.
Evidence parse_evidence(std::string_view file);

// The same, with errors that name the file.
Evidence read_evidence(const std::string& path);

}  // namespace verbatim::verifier
