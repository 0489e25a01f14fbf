#include "verifier/snp/authenticate.h"

#include <fmt/core.h>

#include <utility>
#include <vector>

#include "base/hex.h"

namespace verbatim::verifier::snp {
namespace {

bool signed_by(const Leaf& leaf, const Report& report) {
  return leaf.certificate.verifies_p384(report.signed_bytes, report.signature_r,
                                        report.signature_s);
}

template <typename Predicate>
std::vector<Leaf> those(std::vector<Leaf> leaves, Predicate wanted) {
  std::erase_if(leaves, [&](const Leaf& leaf) { return !wanted(leaf); });
  return leaves;
}

// The leaves to judge the report by, and whether they are ones whose key signed it.
struct Candidates {
  std::vector<Leaf> leaves;
  bool signed_report;
};

Candidates find_candidates(const Report& report, const Collateral& collateral) {
  std::vector<Leaf> all;
  for (const Certificate& certificate : collateral.certificates()) {
    if (auto leaf = Leaf::from(certificate)) all.push_back(*std::move(leaf));
  }
  const auto named = those(all, [&](const Leaf& leaf) { return !leaf.mismatch_with(report); });
  const auto is_signer = [&](const Leaf& leaf) { return signed_by(leaf, report); };
  // Trying the named ones first spares a signature check for every other chip in a fleet.
  auto signers = those(named, is_signer);
  if (signers.empty()) signers = those(all, is_signer);
  if (!signers.empty()) return {std::move(signers), true};
  // A lone leaf was offered for this report, whichever chip it names. Among several, the report's
  // own may just be missing, which is no sign of forgery.
  return {all.size() == 1 ? all : named, false};
}

// Where AMD publishes the report's VCEK, if the report says enough to tell.
std::optional<std::string> vcek_address(const Report& report) {
  using enum TcbComponent;
  const auto product = report.product();
  if (report.signing_key != SigningKey::kVcek || !product || report.chip_id_is_masked()) {
    return std::nullopt;
  }
  const bool turin = product == Product::kTurin;
  const Tcb tcb = decode_tcb(report.reported_tcb, *product);
  return fmt::format(
      "https://kdsintf.amd.com/vcek/v1/{}/{}?{}blSPL={}&teeSPL={}&snpSPL={}&ucodeSPL={}",
      name_of(*product), to_hex(turin ? report.chip_id.substr(0, 8) : report.chip_id),
      turin ? fmt::format("fmcSPL={}&", tcb.at(kFmc)) : "", tcb.at(kBootloader), tcb.at(kTee),
      tcb.at(kSnp), tcb.at(kMicrocode));
}

Finding check_signature(const Report& report, const Candidates& candidates) {
  const std::string_view key = name_of(report.signing_key);
  if (!report.signature_padding_is_zero) {
    return fail("signature_padding", "the unsigned bytes from offset 0x330 on are not all zero");
  }
  if (candidates.signed_report) return pass(fmt::format("the {} signed this SEV-SNP report", key));
  if (!candidates.leaves.empty()) {
    return fail("report_signature",
                fmt::format("the {} given did not sign these bytes: the report was changed, or "
                            "another key signed it",
                            key));
  }
  const auto address = vcek_address(report);
  return undecided("leaf_missing",
                   fmt::format("give this report's {} certificate with --collateral{}", key,
                               address ? "; AMD publishes it at " + *address : ""));
}

}  // namespace

Authentication authenticate(const Report& report, const Context& context) {
  const Candidates candidates = find_candidates(report, context.collateral);
  Authentication best = {
      .signature = check_signature(report, candidates),
      .endorsement = {undecided("leaf_missing", "needs the certificate that `signature` needs")}};
  // AMD issues a new certificate for the same key on every request.
  for (const Leaf& leaf : candidates.leaves) {
    ChainFindings findings = check_chain(leaf, report, context);
    if (best.leaf && !findings.is_better_than(best.endorsement)) continue;
    best.endorsement = std::move(findings);
    best.leaf = leaf;
  }
  return best;
}

}  // namespace verbatim::verifier::snp
