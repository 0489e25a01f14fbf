#include "verifier/snp/authenticate.h"

#include <fmt/core.h>

#include <utility>
#include <vector>

namespace verbatim::verifier::snp {
namespace {

bool signed_by(const Leaf& leaf, const Report& report) {
  return leaf.certificate.key().verifies_p384_sha384(report.signed_bytes, report.signature_r,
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

Candidates find_candidates(const Report& report, const TrustMaterial& material) {
  auto leaves =
      those(leaves_in(material.all), [&](const Leaf& leaf) { return !leaf.mismatch_with(report); });
  // A lone leaf was offered for this report, whichever chip it names. Among several, the report's
  // own may just be missing, which is no sign of forgery.
  if (leaves.empty()) {
    leaves = leaves_in(material.offered);
    if (leaves.size() > 1) leaves.clear();
  }
  auto signers = those(leaves, [&](const Leaf& leaf) { return signed_by(leaf, report); });
  // A masked chip id fits other chips' leaves too, and their keys are no test of this report.
  if (signers.empty() && report.chip_id_is_masked() && leaves_in(material.offered).size() != 1) {
    leaves.clear();
  }
  return signers.empty() ? Candidates{std::move(leaves), false}
                         : Candidates{std::move(signers), true};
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
  const auto product = report.product();
  const auto path = product ? vcek_path(report, *product) : std::nullopt;
  return undecided(
      "leaf_missing",
      fmt::format("give this report's {} certificate with --collateral{}", key,
                  path ? fmt::format("; AMD publishes it at {}{}", kKeyService, *path) : ""));
}

}  // namespace

Authentication authenticate(const Report& report, const TrustMaterial& material) {
  const Candidates candidates = find_candidates(report, material);
  Authentication best = {
      .signature = check_signature(report, candidates),
      .endorsement = {undecided("leaf_missing", "needs the certificate that `signature` needs")}};
  // AMD issues a new certificate for the same key on every request.
  for (const Leaf& leaf : candidates.leaves) {
    ChainFindings findings = check_chain(leaf, report, material);
    if (best.leaf && !findings.is_better_than(best.endorsement)) continue;
    best.endorsement = std::move(findings);
    best.leaf = leaf;
  }
  return best;
}

}  // namespace verbatim::verifier::snp
