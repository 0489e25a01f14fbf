#include "verifier/tee.h"

#include <algorithm>

#include "base/hex.h"
#include "verifier/snp/fields.h"
#include "verifier/snp/verify.h"
#include "verifier/tdx/verify.h"

namespace verbatim::verifier {
namespace {

using initdata::TeeField;

TeeClaims claims(const snp::Report& report) {
  TeeClaims all = {"SEV-SNP report", report.report_data, TeeField::kSnpHostData, report.host_data,
                   report.chip_id};
  if (report.chip_id_is_masked() && report.signing_key == snp::SigningKey::kVcek)
    all.chip_id.reset();
  return all;
}

boot::Registers registers(const snp::Report& report) { return {report.measurement}; }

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

TeeClaims claims(const tdx::Quote& quote) {
  return {"TDX quote", quote.body.report_data, TeeField::kTdxMrConfigId, quote.body.mr_config_id,
          ""};
}

boot::Registers registers(const tdx::Quote& quote) { return {quote.body.mr_td, quote.body.rtmrs}; }

// RTMR3 is left out: the running guest extends it.
Inspection describe(const tdx::Quote& quote, const Collateral& /*attached*/) {
  return {.tee = "tdx",
          .fields = fields_of(quote),
          .expectations = {{"measurement", to_hex(quote.body.mr_td)},
                           {"rtmr0", to_hex(quote.body.rtmrs[0])},
                           {"rtmr1", to_hex(quote.body.rtmrs[1])},
                           {"rtmr2", to_hex(quote.body.rtmrs[2])}}};
}

}  // namespace

TeeClaims claims_of(const Evidence& evidence) {
  return std::visit([](const auto& hardware) { return claims(hardware); }, evidence.hardware);
}

boot::Registers registers_of(const Evidence& evidence) {
  boot::Registers all =
      std::visit([](const auto& hardware) { return registers(hardware); }, evidence.hardware);
  if (evidence.vtpm && evidence.vtpm->quote) all.pcrs = evidence.vtpm->quote->pcrs;
  return all;
}

bool claims_initdata(const Evidence& evidence, const std::string& digest) {
  if (evidence.vtpm && evidence.vtpm->quote) {
    const auto& pcrs = evidence.vtpm->quote->pcrs;
    return pcrs.contains(kInitdataPcr) && pcrs.at(kInitdataPcr) == initdata_pcr_for(digest);
  }
  const TeeClaims claimed = claims_of(evidence);
  return claimed.initdata == fit_digest(digest, claimed.initdata_field);
}

Inspection inspect_hardware(const Evidence& evidence) {
  return std::visit([&](const auto& hardware) { return describe(hardware, evidence.attached); },
                    evidence.hardware);
}

Verification check_hardware(const Evidence& evidence, const TrustMaterial& material,
                            const Expectations& expected) {
  return std::visit([&](const auto& hardware) { return run_checks(hardware, material, expected); },
                    evidence.hardware);
}

}  // namespace verbatim::verifier
