#include "verifier/inspect.h"

#include "base/hex.h"
#include "verifier/tee.h"

namespace verbatim::verifier {
namespace {

// The boot's registers, and 11 for a unified kernel image. `initdata` checks PCR 8.
bool measures_boot(unsigned pcr) { return pcr <= 7 || pcr == 9 || pcr == 11; }

}  // namespace

Inspection inspect(const Evidence& evidence) {
  Inspection inspection = inspect_hardware(evidence);
  if (!evidence.vtpm || !evidence.vtpm->quote) return inspection;
  const TpmQuote& quote = *evidence.vtpm->quote;
  Json::Object pinned;
  inspection.vtpm = {{"tpm_nonce", to_hex(quote.nonce)}};
  for (const auto& [index, value] : quote.pcrs) {
    inspection.vtpm.emplace_back("pcr" + std::to_string(index), to_hex(value));
    if (measures_boot(index)) pinned.emplace_back(std::to_string(index), to_hex(value));
  }
  // Not "azure_vtpm": unverified evidence may not ask to be read that way.
  inspection.expectations.emplace_back("pcrs", std::move(pinned));
  return inspection;
}

}  // namespace verbatim::verifier
