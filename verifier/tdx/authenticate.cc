#include "verifier/tdx/authenticate.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/digest.h"
#include "base/escape.h"
#include "base/hex.h"
#include "verifier/certificate_checks.h"
#include "verifier/memo.h"

namespace verbatim::verifier::tdx {
namespace {

// A PCK signs for any enclave that the host lets ask, and such an enclave could write any quote.
// The QE identity names the right one, but `tcb` can be skipped, so it is pinned here as well.
bool is_intels_quoting_enclave(const EnclaveReport& report) {
  constexpr std::string_view kSigner =
      "dc9e2a7c6f948f17474e34a7fc43ed030f7c1563f1babddf6340c82e0e54a8c5";
  constexpr uint16_t kProductId = 2;
  constexpr char kDebug = 0x02;
  return to_hex(report.mr_signer) == kSigner && report.isv_prod_id == kProductId &&
         (report.attributes.front() & kDebug) == 0;
}

bool is_signed_by(const SignedDocument& document, const Certificate& signer) {
  static Memo<bool> verified;
  return verified.get(document.fingerprint + signer.fingerprint(), [&] {
    return signer.key().verifies_p256_sha256(document.signed_bytes, document.signature);
  });
}

Finding check_signer(const SignedDocument& document, std::string_view name, const Certificate& root,
                     const TrustMaterial& material) {
  std::optional<Finding> refusal;
  bool saw_signer = false;
  for (const Certificate& signer : material.all.certificates()) {
    // The name matters: the same root vouches for every platform's PCK.
    if (signer.common_name() != "Intel SGX TCB Signing" || !signer.names_as_issuer(root) ||
        !signer.is_signed_by(root)) {
      continue;
    }
    saw_signer = true;
    if (!is_signed_by(document, signer)) continue;
    // That the root's CRL is there and current is for `revocation` to say.
    Finding revocation = verifier::check_revocation(signer, root, material);
    if (revocation.reason == kRevoked) return revocation;
    refusal = date_fault(signer, material.time);
    if (!refusal) return pass("");
  }
  if (refusal) return *refusal;
  if (saw_signer) {
    return fail(
        "collateral_signature",
        fmt::format("Intel did not sign these bytes of the {}; reformatting changes them", name));
  }
  return undecided("tcb_signer_missing",
                   fmt::format("give the Intel SGX TCB Signing certificate, which signs the {}, "
                               "with --collateral, or --skip tcb",
                               name));
}

Finding check_document(const SignedDocument& document, std::string_view name,
                       const Certificate& root, const TrustMaterial& material) {
  Finding finding = check_signer(document, name, root, material);
  if (finding.result != Result::kPass) return finding;
  if (material.time < document.validity.from) {
    return fail("collateral_not_yet_valid",
                fmt::format("the {} was issued after {}", name, format_time(material.time)));
  }
  if (material.time > document.validity.until) {
    return fail("collateral_expired", fmt::format("the {} expired at {}; give a current one", name,
                                                  format_time(document.validity.until)));
  }
  return finding;
}

// The newest counts, so that an older document that is still current cannot hide a worse status.
template <typename Document>
Endorsed<Document> choose(const Documents<Document>& all, const Documents<Document>& offered,
                          std::string_view name, const Certificate& root,
                          const TrustMaterial& material) {
  const auto age = [](const auto& document) {
    return std::tie(document->evaluation_data_number, document->validity.from);
  };
  Endorsed<Document> best;
  for (const auto& document : all) {
    if (best.document && age(document) <= age(best.document)) continue;
    if (check_document(*document, name, root, material).result == Result::kPass) {
      best.document = document;
    }
  }
  if (!best.document && !offered.empty()) {
    best.refusal = check_document(*offered.back(), name, root, material);
  }
  return best;
}

}  // namespace

Finding check_signature(const Quote& quote) {
  if (!PublicKey::from_p256(quote.attestation_key)
           .verifies_p256_sha256(quote.signed_bytes, quote.signature)) {
    return fail("quote_signature", "the attestation key did not sign these bytes");
  }
  std::string key_digest =
      digest(HashAlgorithm::kSha256, quote.attestation_key + quote.qe_authentication_data);
  key_digest.resize(quote.qe_report.report_data.size(), '\0');
  if (quote.qe_report.report_data != key_digest) {
    return fail("attestation_key_binding", "the QE's report names another attestation key");
  }
  if (!quote.chain.leaf.key().verifies_p256_sha256(quote.qe_report.signed_bytes,
                                                   quote.qe_report_signature)) {
    return fail("qe_report_signature", "the PCK did not sign the QE's report");
  }
  return pass("the PCK vouches for the key that signed this TDX quote");
}

Finding check_chain(const Quote& quote, const TrustMaterial& material) {
  const auto& [leaf, intermediate, root] = quote.chain;
  if (!material.roots.trusts_for_tdx(root)) {
    return fail("certificate_chain", describe_untrusted(root));
  }
  if (const auto error = leaf.path_error(intermediate, root)) {
    return fail("certificate_chain", "the chain is not valid: " + printable(*error));
  }
  const std::string issuer = intermediate.common_name();
  if (leaf.common_name() != "Intel SGX PCK Certificate" ||
      (issuer != "Intel SGX PCK Platform CA" && issuer != "Intel SGX PCK Processor CA")) {
    return fail("certificate_chain", fmt::format("{}, from {}, is not a PCK certificate",
                                                 leaf.label(), intermediate.label()));
  }
  for (const Certificate* link : {&root, &intermediate, &leaf}) {
    if (!link->is_signed_with_ecdsa_sha256()) {
      return fail("certificate_algorithm", link->label() + " is not signed with ECDSA and SHA-256");
    }
    if (auto fault = date_fault(*link, material.time)) return *fault;
  }
  if (!quote.platform) {
    return fail("certificate_extension", "the PCK certificate has no well-formed SGX extension");
  }
  if (!is_intels_quoting_enclave(quote.qe_report)) {
    return fail("qe_untrusted", "the enclave that made this quote is not Intel's production QE");
  }
  return pass(fmt::format("{} certifies the platform, whose FMSPC is {}", root.label(),
                          to_hex(quote.platform->fmspc)));
}

Finding check_revocation(const PckChain& chain, const TrustMaterial& material) {
  Finding leaf = verifier::check_revocation(chain.leaf, chain.intermediate, material);
  Finding intermediate = verifier::check_revocation(chain.intermediate, chain.root, material);
  return intermediate.result > leaf.result || intermediate.reason == kRevoked ? intermediate : leaf;
}

Endorsed<TcbInfo> find_tcb_info(const Quote& quote, const TrustMaterial& material) {
  const Platform& platform = quote.platform.value();
  const auto for_platform = [&](Documents<TcbInfo> infos) {
    std::erase_if(infos, [&](const auto& info) {
      return info->fmspc != platform.fmspc || info->pce_id != platform.pce_id;
    });
    return infos;
  };
  const Documents<TcbInfo>& offered = material.offered.tcb_infos();
  const Documents<TcbInfo> fitting = for_platform(offered);
  auto found = choose(for_platform(material.all.tcb_infos()), fitting, "TCB info", quote.chain.root,
                      material);
  if (found.document || !fitting.empty()) return found;
  if (offered.size() == 1) {
    const TcbInfo& lone = *offered.front();
    found.refusal =
        fail(lone.fmspc != platform.fmspc ? "fmspc_mismatch" : "pce_id_mismatch",
             fmt::format("the TCB info is for FMSPC {} and PCE {}, but the platform has {} and {}",
                         to_hex(lone.fmspc), to_hex(lone.pce_id), to_hex(platform.fmspc),
                         to_hex(platform.pce_id)));
  } else {
    found.refusal = undecided(
        "tcb_info_missing",
        fmt::format(
            "give Intel's current TDX TCB info for FMSPC {} with --collateral, or --skip tcb",
            to_hex(platform.fmspc)));
  }
  return found;
}

Endorsed<QeIdentity> find_qe_identity(const Quote& quote, const TrustMaterial& material) {
  const Documents<QeIdentity>& offered = material.offered.qe_identities();
  auto found =
      choose(material.all.qe_identities(), offered, "QE identity", quote.chain.root, material);
  if (!found.document && offered.empty()) {
    found.refusal =
        undecided("qe_identity_missing",
                  "give Intel's current TDX QE identity with --collateral, or --skip tcb");
  }
  return found;
}

}  // namespace verbatim::verifier::tdx
