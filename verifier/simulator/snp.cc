#include "verifier/simulator/snp.h"

#include <fmt/core.h>

#include "base/digest.h"
#include "base/hex.h"
#include "verifier/simulator/layout.h"

// Offsets, names and OIDs are written out again here rather than shared with the verifier, so that
// a mistake on one side shows as a failing test.
namespace verbatim::verifier::simulator {
namespace {

using snp::Product;

std::string der_text(std::string_view text) {
  return std::string{'\x16', static_cast<char>(text.size())}.append(text);
}

std::string cpuid_of(Product product) {
  if (product == Product::kMilan) return from_hex("190101");
  return from_hex(product == Product::kGenoa ? "191101" : "1a0201");
}

}  // namespace

SnpScenario::SnpScenario(const SnpKeys& keys, Time now, Product product, snp::SigningKey kind)
    : measurement(digest(HashAlgorithm::kSha384, "SIMULATED guest image")),
      cpuid(cpuid_of(product)),
      report_key(keys.leaf) {
  const bool turin = product == Product::kTurin;
  const bool vlek = kind == snp::SigningKey::kVlek;
  const std::string_view line = name_of(product);
  const Party ark = {fmt::format("ARK-{}", line), keys.root};
  const Party ask = {fmt::format("SEV-{}{}", vlek ? "VLEK-" : "", line), keys.intermediate};
  const Validity validity = {now - std::chrono::days(1), now + std::chrono::days(30)};
  root = {.subject = ark, .issuer = ark, .validity = validity, .serial = 1, .is_authority = true};
  intermediate = {
      .subject = ask, .issuer = ark, .validity = validity, .serial = 2, .is_authority = true};
  leaf = {
      .subject = {vlek ? "SEV-VLEK" : "SEV-VCEK", keys.leaf}, .issuer = ask, .validity = validity};
  crl = {.issuer = ark, .validity = validity};

  // FMC 1 on Turin; bootloader 4, TEE 2, SNP 24 and microcode 219 on all.
  reported_tcb = launch_tcb = from_hex(turin ? "01040218000000db" : "04020000000018db");
  if (turin) set_leaf_extension("3.9", from_hex("020101"));
  set_leaf_extension("3.1", from_hex("020104"));
  set_leaf_extension("3.2", from_hex("020102"));
  set_leaf_extension("3.3", from_hex("020118"));
  set_leaf_extension("3.8", from_hex("020200db"));
  set_leaf_extension("2", der_text(line));

  key_info = vlek ? 1U << 2 : 0;
  if (vlek) {
    set_leaf_extension("5", der_text("SIMULATED cloud"));
  } else {
    chip_id = digest(HashAlgorithm::kSha512, "SIMULATED chip").substr(0, turin ? 8 : 64);
    set_leaf_extension("4", chip_id);
  }
}

void SnpScenario::set_leaf_extension(std::string_view arc, const std::string& value) {
  const std::string oid = fmt::format("1.3.6.1.4.1.3704.1.{}", arc);
  std::erase_if(leaf.extensions, [&](const auto& extension) { return extension.first == oid; });
  leaf.extensions.emplace_back(oid, value);
}

SnpEvidence SnpScenario::sign() const {
  std::string report(0x2A0, '\0');
  const auto put = [&](size_t offset, const std::string& bytes) {
    report.replace(offset, bytes.size(), bytes);
  };
  put(0x000, little_endian(version));
  put(0x008, little_endian(policy));
  put(0x010, "SIMULATED");  // FAMILY_ID, for whoever meets the file alone.
  put(0x030, little_endian(vmpl));
  put(0x034, little_endian(signature_algorithm));
  put(0x038, reported_tcb);  // CURRENT_TCB
  put(0x040, little_endian(platform_info));
  put(0x048, little_endian(key_info));
  put(0x050, report_data);
  put(0x090, measurement);
  put(0x0C0, host_data);
  put(0x180, reported_tcb);
  if (version >= 3) put(0x188, cpuid);
  put(0x1A0, chip_id);
  put(0x1E0, reported_tcb);  // COMMITTED_TCB
  put(0x1F0, launch_tcb);
  report += sign_little_endian(report_key, report, 72);
  report.resize(0x4A0, '\0');
  return {report, issue(root), issue(intermediate), issue(leaf), issue(crl)};
}

}  // namespace verbatim::verifier::simulator
