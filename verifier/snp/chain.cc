#include "verifier/snp/chain.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>
#include <vector>

#include "base/escape.h"
#include "verifier/certificate_checks.h"

namespace verbatim::verifier::snp {
namespace {

struct Path {
  const Leaf& leaf;
  const Certificate& intermediate;
  const Certificate& root;
};

std::vector<Certificate> issuers_of(const Certificate& subject, const Collateral& collateral) {
  std::vector<Certificate> issuers;
  for (const Certificate& other : collateral.certificates()) {
    if (subject.names_as_issuer(other) && subject.is_signed_by(other)) issuers.push_back(other);
  }
  return issuers;
}

// Whether the caller offered one product's chain, and so meant it for this leaf, but the wrong one.
bool offers_only_another_product(const Leaf& leaf, const Collateral& collateral) {
  std::set<Product> offered;
  for (const Certificate& certificate : collateral.certificates()) {
    const auto product = product_of_intermediate(certificate.common_name());
    if (product) offered.insert(*product);
  }
  return offered.size() == 1 && *offered.begin() != leaf.product();
}

Finding without_issuer(const Certificate& subject, const Collateral& collateral) {
  const std::string issuer = quote_start(subject.issuer_common_name());
  const auto& offered = collateral.certificates();
  if (std::any_of(offered.begin(), offered.end(),
                  [&](const Certificate& other) { return subject.names_as_issuer(other); })) {
    return fail("certificate_chain", fmt::format("{} did not sign {}", issuer, subject.label()));
  }
  return undecided("issuer_missing", fmt::format("give {}, the issuer of {}, with --collateral",
                                                 issuer, subject.label()));
}

std::optional<Finding> fault_in(const Certificate& certificate, Time time) {
  if (!certificate.is_signed_with_pss_sha384()) {
    return fail("certificate_algorithm",
                certificate.label() + " is not signed with RSA-PSS and SHA-384");
  }
  return date_fault(certificate, time);
}

Finding check_path(const Path& path, const Report& report, const TrustMaterial& material) {
  if (!material.roots.trusts_for_snp(path.root)) {
    return fail("untrusted_root", describe_untrusted(path.root));
  }
  if (const auto error = path.leaf.certificate.path_error(path.intermediate, path.root)) {
    return fail("certificate_chain", "the chain is not valid: " + printable(*error));
  }
  for (const Certificate* link : {&path.root, &path.intermediate, &path.leaf.certificate}) {
    if (auto fault = fault_in(*link, material.time)) return *fault;
  }
  if (auto mismatch = path.leaf.mismatch_with(report)) return *mismatch;
  if (path.root.common_name() != fmt::format("ARK-{}", name_of(*path.leaf.product()))) {
    return fail("certificate_chain",
                fmt::format("{} may not issue {}", path.root.label(), path.intermediate.label()));
  }

  std::string holder = report.chip_id_is_masked() ? "a chip whose id is masked" : "this chip";
  if (path.leaf.kind == SigningKey::kVlek) holder = quote_start(*path.leaf.csp_id());
  return pass(
      fmt::format("{} certifies the key for {}, at the reported TCB", path.root.label(), holder));
}

}  // namespace

ChainFindings check_chain(const Leaf& leaf, const Report& report, const TrustMaterial& material) {
  const Collateral& collateral = material.all;
  std::optional<ChainFindings> best;
  const auto consider = [&best](const ChainFindings& findings) {
    if (!best || findings.is_better_than(*best)) best = findings;
  };
  for (const Certificate& intermediate : issuers_of(leaf.certificate, collateral)) {
    const std::vector<Certificate> roots = issuers_of(intermediate, collateral);
    if (roots.empty()) consider({without_issuer(intermediate, collateral)});
    for (const Certificate& root : roots) {
      ChainFindings findings = {check_path({leaf, intermediate, root}, report, material)};
      // AMD's lists name intermediates only: every leaf has serial number 0.
      if (findings.chain.result == Result::kPass) {
        findings.revocation = check_revocation(intermediate, root, material);
      }
      consider(findings);
    }
  }
  if (best) return *best;
  if (offers_only_another_product(leaf, material.offered)) {
    return {
        fail("certificate_chain",
             fmt::format("the {} is issued by {}, but the chain given is another product's",
                         name_of(leaf.kind), quote_start(leaf.certificate.issuer_common_name())))};
  }
  return {without_issuer(leaf.certificate, collateral)};
}

}  // namespace verbatim::verifier::snp
