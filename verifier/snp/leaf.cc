#include "verifier/snp/leaf.h"

#include <fmt/core.h>

#include <array>

#include "base/escape.h"
#include "base/hex.h"

namespace verbatim::verifier::snp {
namespace {

// Extensions below AMD's arc, 1.3.6.1.4.1.3704.1.
constexpr std::string_view kProductName = "2";
constexpr std::string_view kHardwareId = "4";
constexpr std::string_view kCspId = "5";
// In the order of TcbComponent.
constexpr std::array kPatchLevels = {"3.9", "3.1", "3.2", "3.3", "3.8"};

constexpr char kDerInteger = 0x02;
constexpr char kDerIa5String = 0x16;

std::optional<std::string> amd_extension(const Certificate& certificate, std::string_view arc) {
  return certificate.extension(fmt::format("1.3.6.1.4.1.3704.1.{}", arc));
}

// The contents of a DER value that has this tag and fewer than 128 bytes.
std::optional<std::string> short_value(const std::optional<std::string>& der, char tag) {
  if (!der || der->size() < 2 || der->front() != tag) return std::nullopt;
  const size_t length = static_cast<uint8_t>((*der)[1]);
  if (length > 127 || length != der->size() - 2) return std::nullopt;
  return der->substr(2);
}

std::optional<uint8_t> patch_level(const Certificate& certificate, TcbComponent component) {
  const auto integer = short_value(
      amd_extension(certificate, kPatchLevels[static_cast<size_t>(component)]), kDerInteger);
  if (!integer || integer->empty()) return std::nullopt;
  // DER integers are signed, so a level above 127 has a zero byte before it.
  const auto level = static_cast<uint8_t>(integer->back());
  const std::string sign(level > 127 ? 1 : 0, '\0');
  if (*integer != sign + integer->back()) return std::nullopt;
  return level;
}

Finding missing_extension(std::string_view name) {
  return fail("certificate_extension",
              fmt::format("the leaf certificate has no well-formed {} extension", name));
}

// A chip has a key for each TCB. Were this not compared, a key that leaked from old firmware could
// sign a report that claims new firmware.
std::optional<Finding> tcb_mismatch(const Leaf& leaf, const Tcb& reported) {
  for (const auto& [component, level] : reported) {
    const auto certified = patch_level(leaf.certificate, component);
    if (!certified) return missing_extension(name_of(component));
    if (*certified == level) continue;
    return fail("tcb_mismatch",
                fmt::format("the {} is for {} {}, but the report claims {}", name_of(leaf.kind),
                            name_of(component), *certified, level));
  }
  return std::nullopt;
}

std::optional<Finding> chip_mismatch(const Leaf& leaf, const Report& report, Product product) {
  auto chip_id = leaf.hardware_id();
  if (chip_id && chip_id->size() == 8 && product == Product::kTurin) {
    chip_id->resize(report.chip_id.size(), '\0');
  }
  if (!chip_id || chip_id->size() != report.chip_id.size()) return missing_extension("hwID");
  if (report.chip_id_is_masked() || *chip_id == report.chip_id) return std::nullopt;
  return fail("chip_id_mismatch", fmt::format("the VCEK is for chip {}, but the report claims {}",
                                              to_hex(*chip_id), to_hex(report.chip_id)));
}

}  // namespace

std::optional<Leaf> Leaf::from(const Certificate& certificate) {
  const std::string name = certificate.common_name();
  if (name == "SEV-VCEK") return Leaf{certificate, SigningKey::kVcek};
  if (name == "SEV-VLEK") return Leaf{certificate, SigningKey::kVlek};
  return std::nullopt;
}

std::optional<Product> Leaf::product() const {
  return product_of_intermediate(certificate.issuer_common_name());
}

std::optional<std::string> Leaf::product_name() const {
  return short_value(amd_extension(certificate, kProductName), kDerIa5String);
}

std::optional<std::string> Leaf::csp_id() const {
  return short_value(amd_extension(certificate, kCspId), kDerIa5String);
}

// Raw bytes, with no DER tag of their own.
std::optional<std::string> Leaf::hardware_id() const {
  return kind == SigningKey::kVcek ? amd_extension(certificate, kHardwareId) : std::nullopt;
}

std::optional<Finding> Leaf::mismatch_with(const Report& report) const {
  if (kind != report.signing_key) {
    return fail("signing_key_mismatch",
                fmt::format("the certificate is a {}, but the report claims a {}", name_of(kind),
                            name_of(report.signing_key)));
  }
  const std::string issuer = certificate.issuer_common_name();
  const auto line = product();
  if (!line || issuer != intermediate_name(kind, *line)) {
    return fail("certificate_chain",
                fmt::format("{} may not issue a {}", quote_start(issuer), name_of(kind)));
  }
  if (report.cpuid && !report.product()) {
    return undecided("product_unknown",
                     fmt::format("the TCB layout of CPU family {:#x} model {:#x} is not known; use "
                                 "a newer verifier",
                                 report.cpuid->family, report.cpuid->model));
  }
  if (report.cpuid && report.product() != line) {
    return fail("product_mismatch",
                fmt::format("the {} is for {}, but the report claims {}", name_of(kind),
                            name_of(*line), name_of(*report.product())));
  }
  if (kind == SigningKey::kVcek) {
    if (auto mismatch = chip_mismatch(*this, report, *line)) return mismatch;
  } else if (!csp_id()) {
    return missing_extension("csp_id");
  }
  return tcb_mismatch(*this, decode_tcb(report.reported_tcb, *line));
}

std::vector<Leaf> leaves_in(const Collateral& collateral) {
  std::vector<Leaf> leaves;
  for (const Certificate& certificate : collateral.certificates()) {
    if (auto leaf = Leaf::from(certificate)) leaves.push_back(*std::move(leaf));
  }
  return leaves;
}

std::optional<std::string> vcek_path(const Report& report, Product product) {
  using enum TcbComponent;
  if (report.signing_key != SigningKey::kVcek || report.chip_id_is_masked()) return std::nullopt;
  const bool turin = product == Product::kTurin;
  const Tcb tcb = decode_tcb(report.reported_tcb, product);
  return fmt::format("/vcek/v1/{}/{}?{}blSPL={}&teeSPL={}&snpSPL={}&ucodeSPL={}", name_of(product),
                     to_hex(turin ? report.chip_id.substr(0, 8) : report.chip_id),
                     turin ? fmt::format("fmcSPL={}&", tcb.at(kFmc)) : "", tcb.at(kBootloader),
                     tcb.at(kTee), tcb.at(kSnp), tcb.at(kMicrocode));
}

std::string intermediate_name(SigningKey kind, Product product) {
  return fmt::format("SEV-{}{}", kind == SigningKey::kVlek ? "VLEK-" : "", name_of(product));
}

std::optional<Product> product_of_intermediate(std::string_view common_name) {
  for (const std::string_view prefix : {"SEV-VLEK-", "SEV-"}) {
    if (common_name.starts_with(prefix)) return product_named(common_name.substr(prefix.size()));
  }
  return std::nullopt;
}

}  // namespace verbatim::verifier::snp
