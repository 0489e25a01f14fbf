#include "verifier/fetch/needs.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/hex.h"
#include "verifier/certificate_checks.h"
#include "verifier/snp/chain.h"
#include "verifier/tdx/authenticate.h"

namespace verbatim::verifier::fetch {
namespace {

using Fault = std::optional<std::string>;

constexpr const char* kIntelService = "https://api.trustedservices.intel.com";
constexpr const char* kIntelCertificates = "https://certificates.trustedservices.intel.com";

// A list that revokes is as good an answer as one that does not.
Fault crl_fault(const Certificate& certificate, const Certificate& issuer,
                const TrustMaterial& material) {
  const Finding finding = check_revocation(certificate, issuer, material);
  if (finding.result == Result::kPass || finding.reason == kRevoked) return std::nullopt;
  return finding.result == Result::kFail ? finding.message
                                         : "it is not the CRL of " + issuer.label();
}

template <typename Document>
Fault fault_of(const tdx::Endorsed<Document>& found) {
  if (found.document) return std::nullopt;
  return found.refusal.result == Result::kFail
             ? found.refusal.message
             : "it is another document, or comes without its signer";
}

struct AmdChain {
  Certificate intermediate;
  Certificate root;
};

std::optional<AmdChain> find_chain(const std::string& name, const TrustMaterial& material) {
  for (const Certificate& root : material.all.certificates()) {
    if (!material.roots.trusts_for_snp(root)) continue;
    for (const Certificate& intermediate : material.all.certificates()) {
      if (intermediate.common_name() == name && intermediate.is_signed_by(root) &&
          !date_fault(intermediate, material.time)) {
        return AmdChain{intermediate, root};
      }
    }
  }
  return std::nullopt;
}

Fault leaf_fault(const snp::Report& report, const TrustMaterial& material) {
  std::string fault = "it is no VCEK";
  for (const snp::Leaf& leaf : snp::leaves_in(material.all)) {
    const Finding chain = check_chain(leaf, report, material).chain;
    if (chain.result == Result::kPass) return std::nullopt;
    fault = chain.message;
  }
  return fault;
}

std::vector<Need> hardware_needs(const snp::Report& report, std::optional<snp::Product> product,
                                 const TrustMaterial& known) {
  if (report.product()) product = report.product();
  for (const snp::Leaf& leaf : snp::leaves_in(known.all)) {
    if (!product && !leaf.mismatch_with(report)) product = leaf.product();
  }
  if (!product) {
    throw CannotDecide("product_unknown",
                       "the report does not name a known processor; give --product");
  }
  const std::string service(snp::kKeyService);
  const std::string_view kind = report.signing_key == snp::SigningKey::kVcek ? "vcek" : "vlek";
  const std::string folder = fmt::format("/{}/v1/{}/", kind, name_of(*product));
  const std::string prefix = fmt::format("amd-{}-{}", name_of(*product), kind);
  const std::string name = intermediate_name(report.signing_key, *product);
  const std::string no_chain = "there is no current " + name + " below a trusted root";

  std::vector<Need> needs = {
      {prefix + "-chain", service, folder + "cert_chain", "",
       [=](const TrustMaterial& material) {
         return find_chain(name, material) ? Fault() : no_chain;
       }},
      {prefix + "-crl", service, folder + "crl", "", [=](const TrustMaterial& material) -> Fault {
         const auto chain = find_chain(name, material);
         return chain ? crl_fault(chain->intermediate, chain->root, material) : no_chain;
       }}};
  // AMD does not publish VLEKs, and finds a VCEK only by its chip id.
  if (const auto path = vcek_path(report, *product)) {
    needs.push_back({prefix + "-" + to_hex(report.chip_id.substr(0, 8)), service, *path, "",
                     [=](const TrustMaterial& material) { return leaf_fault(report, material); }});
  }
  return needs;
}

std::vector<Need> hardware_needs(const tdx::Quote& quote, std::optional<snp::Product> /*product*/,
                                 const TrustMaterial& known) {
  if (const Finding chain = tdx::check_chain(quote, known); chain.result != Result::kPass) {
    throw CannotDecide(chain.reason, "no collateral can help this quote: " + chain.message);
  }
  const tdx::PckChain& chain = quote.chain;
  const std::string fmspc = to_hex(quote.platform->fmspc);
  const std::string ca =
      chain.intermediate.common_name() == "Intel SGX PCK Platform CA" ? "platform" : "processor";
  return {
      {"intel-root-crl", kIntelCertificates, "/IntelSGXRootCA.der", "",
       [=](const TrustMaterial& material) {
         return crl_fault(chain.intermediate, chain.root, material);
       },
       "/sgx/certification/v4/rootcacrl"},
      {"intel-" + ca + "-crl", kIntelService,
       "/sgx/certification/v4/pckcrl?ca=" + ca + "&encoding=der", "",
       [=](const TrustMaterial& material) {
         return crl_fault(chain.leaf, chain.intermediate, material);
       }},
      {"intel-tcb-info-" + fmspc, kIntelService, "/tdx/certification/v4/tcb?fmspc=" + fmspc,
       "TCB-Info-Issuer-Chain",
       [=](const TrustMaterial& material) { return fault_of(tdx::find_tcb_info(quote, material)); },
       "", true},
      {"intel-qe-identity", kIntelService, "/tdx/certification/v4/qe/identity",
       "SGX-Enclave-Identity-Issuer-Chain",
       [=](const TrustMaterial& material) {
         return fault_of(tdx::find_qe_identity(quote, material));
       },
       "", true},
  };
}

bool is_vouched_within(int links, const Certificate& certificate, const TrustMaterial& material) {
  if (material.roots.trusts_for_snp(certificate) || material.roots.trusts_for_tdx(certificate)) {
    return true;
  }
  const std::vector<Certificate>& all = material.all.certificates();
  return links > 0 && std::any_of(all.begin(), all.end(), [&](const Certificate& issuer) {
           return certificate.names_as_issuer(issuer) && certificate.is_signed_by(issuer) &&
                  is_vouched_within(links - 1, issuer, material);
         });
}

}  // namespace

std::vector<Need> needs_of(const Evidence& evidence, std::optional<snp::Product> product,
                           const TrustMaterial& material) {
  return std::visit(
      [&](const auto& hardware) { return hardware_needs(hardware, product, material); },
      evidence.hardware);
}

bool is_vouched_for(const Certificate& certificate, const TrustMaterial& material) {
  return is_vouched_within(2, certificate, material);
}

}  // namespace verbatim::verifier::fetch
