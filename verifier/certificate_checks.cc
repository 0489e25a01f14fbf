#include "verifier/certificate_checks.h"

#include <fmt/core.h>

namespace verbatim::verifier {
namespace {

Finding consult(const Certificate& certificate, const Certificate& issuer,
                const std::vector<Crl>& crls, Time time) {
  bool saw_forgery = false;
  bool saw_future = false;
  std::optional<Time> covered_until;  // By the lists that had been issued at `time`.
  for (const Crl& crl : crls) {
    if (!crl.names_as_issuer(issuer)) continue;
    if (!crl.is_signed_by(issuer)) {
      saw_forgery = true;
    } else if (crl.lists(certificate)) {
      // Whatever the dates: no other list may hide a revocation.
      return fail(kRevoked, fmt::format("the CRL of {} revokes {}",
                                        format_time(crl.validity().from), certificate.label()));
    } else if (crl.validity().from > time) {
      saw_future = true;
    } else if (crl.is_complete() && (!covered_until || crl.validity().until > *covered_until)) {
      covered_until = crl.validity().until;
    }
  }

  if (covered_until && time <= *covered_until) {
    return pass(fmt::format("{} is not revoked; the CRL is current until {}", certificate.label(),
                            format_time(*covered_until)));
  }
  if (covered_until) {
    return fail("crl_expired", fmt::format("the CRL of {} expired at {}; give a current one",
                                           issuer.label(), format_time(*covered_until)));
  }
  if (saw_future) {
    return fail("crl_not_yet_valid", fmt::format("the CRL of {} was issued after {}",
                                                 issuer.label(), format_time(time)));
  }
  if (saw_forgery) {
    return fail("crl_signature",
                fmt::format("{} did not sign the CRL in its name", issuer.label()));
  }
  return undecided(
      "crl_missing",
      fmt::format("give a current, full CRL of {} with --collateral, or --skip revocation",
                  issuer.label()));
}

}  // namespace

std::string describe_untrusted(const Certificate& root) {
  return fmt::format("the chain ends at {}, which is not a trusted root (SHA-256 {})", root.label(),
                     root.fingerprint());
}

std::optional<Finding> date_fault(const Certificate& certificate, Time time) {
  const Validity& validity = certificate.validity();
  if (time < validity.from) {
    return fail(
        "certificate_not_yet_valid",
        fmt::format("{} is not valid before {}", certificate.label(), format_time(validity.from)));
  }
  if (time > validity.until) {
    return fail("certificate_expired",
                fmt::format("{} expired at {}", certificate.label(), format_time(validity.until)));
  }
  return std::nullopt;
}

Finding check_revocation(const Certificate& certificate, const Certificate& issuer,
                         const TrustMaterial& material) {
  Finding finding = consult(certificate, issuer, material.all.crls(), material.time);
  if (finding.result == Result::kPass || finding.reason == kRevoked) return finding;
  return consult(certificate, issuer, material.offered.crls(), material.time);
}

}  // namespace verbatim::verifier
