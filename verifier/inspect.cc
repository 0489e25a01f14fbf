#include "verifier/inspect.h"

#include <algorithm>

#include "base/hex.h"
#include "verifier/snp/fields.h"

namespace verbatim::verifier {
namespace {

Inspection describe(const snp::Report& report, const Collateral& attached) {
  const std::vector<snp::Leaf> leaves = snp::leaves_in(attached);
  const auto leaf = leaves.size() == 1 ? std::optional(leaves.front()) : std::nullopt;
  const auto product = !report.cpuid && leaf ? leaf->product() : report.product();
  Json::Object expectations = {{"measurement", to_hex(report.measurement)}, {"vmpl", report.vmpl}};
  if (product) {
    const snp::Tcb at_launch = decode_tcb(report.launch_tcb, *product);
    Json::Object minimum;
    for (const auto& [component, level] : decode_tcb(report.reported_tcb, *product)) {
      minimum.emplace_back(name_of(component), std::min(level, at_launch.at(component)));
    }
    expectations.emplace_back("product", name_of(*product));
    expectations.emplace_back("minimum_tcb", std::move(minimum));
  }
  return {.tee = "snp", .fields = fields_of(report, product, leaf), .expectations = expectations};
}

// RTMR3 is left out: the running guest extends it.
Inspection describe(const tdx::Quote& quote, const Collateral& /*attached*/) {
  return {.tee = "tdx",
          .fields = fields_of(quote),
          .expectations = {{"measurement", to_hex(quote.body.mr_td)},
                           {"rtmr0", to_hex(quote.body.rtmrs[0])},
                           {"rtmr1", to_hex(quote.body.rtmrs[1])},
                           {"rtmr2", to_hex(quote.body.rtmrs[2])}}};
}

// The boot's registers, and 11 for a unified kernel image. `initdata` checks PCR 8.
bool measures_boot(unsigned pcr) { return pcr <= 7 || pcr == 9 || pcr == 11; }

}  // namespace

Inspection inspect(const Evidence& evidence) {
  Inspection inspection =
      std::visit([&](const auto& hardware) { return describe(hardware, evidence.attached); },
                 evidence.hardware);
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
