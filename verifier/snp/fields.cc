#include "verifier/snp/fields.h"

#include <fmt/core.h>

#include "base/hex.h"

namespace verbatim::verifier::snp {
namespace {

// Text, since many JSON readers lose bits beyond the 53rd.
std::string hex_number(uint64_t value) { return fmt::format("{:016x}", value); }

Json::Object parts_of(const Tcb& tcb) {
  Json::Object parts;
  for (const auto& [component, level] : tcb) parts.emplace_back(name_of(component), level);
  return parts;
}

}  // namespace

Json::Object fields_of(const Report& report, std::optional<Product> product,
                       const std::optional<Leaf>& leaf) {
  const Cpuid cpuid = report.cpuid.value_or(Cpuid{});
  const FirmwareVersion& firmware = report.firmware;
  Json::Object fields = {
      {"version", report.version},
      {"signing_key", name_of(report.signing_key)},
      {"cpuid", fmt::format("{:02x}{:02x}{:02x}", cpuid.family, cpuid.model, cpuid.stepping)},
      {"guest_svn", report.guest_svn},
      {"policy", hex_number(report.policy)},
      {"debug", report.allows_debug()},
      {"vmpl", report.vmpl},
      {"platform_info", hex_number(report.platform_info)},
      {"key_info", report.key_info},
      {"report_data", to_hex(report.report_data)},
      {"measurement", to_hex(report.measurement)},
      {"host_data", to_hex(report.host_data)},
      {"id_key_digest", to_hex(report.id_key_digest)},
      {"author_key_digest", to_hex(report.author_key_digest)},
      {"report_id", to_hex(report.report_id)},
      {"chip_id", to_hex(report.chip_id)},
      {"reported_tcb", to_hex(report.reported_tcb)},
      {"current_tcb", to_hex(report.current_tcb)},
      {"committed_tcb", to_hex(report.committed_tcb)},
      {"launch_tcb", to_hex(report.launch_tcb)},
      {"firmware", fmt::format("{}.{}.{}", firmware.major, firmware.minor, firmware.build)},
  };
  if (report.launch_mit_vector && report.current_mit_vector) {
    fields.emplace_back("launch_mit_vector", hex_number(*report.launch_mit_vector));
    fields.emplace_back("current_mit_vector", hex_number(*report.current_mit_vector));
  }
  if (product) {
    fields.emplace_back("product", name_of(*product));
    fields.emplace_back("reported_tcb_parts", parts_of(decode_tcb(report.reported_tcb, *product)));
  }
  if (leaf) {
    if (const auto name = leaf->product_name()) fields.emplace_back("cert_product_name", *name);
    if (const auto provider = leaf->csp_id()) fields.emplace_back("csp_id", *provider);
  }
  return fields;
}

}  // namespace verbatim::verifier::snp
