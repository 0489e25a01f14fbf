#include "verifier/expectations.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/escape.h"
#include "base/hex.h"
#include "base/json.h"
#include "base/text.h"

namespace verbatim::verifier {
namespace {

constexpr size_t kMeasurementSize = 48;
constexpr size_t kReportDataSize = 64;
constexpr unsigned kPcrCount = 24;

template <typename Integer = uint8_t>
Integer number_up_to(std::type_identity_t<Integer> maximum, const Json& json) {
  const uint64_t value = json.unsigned_integer();
  if (value > maximum) {
    throw BadInput("expect_range", fmt::format("{} is not between 0 and {}", value, maximum));
  }
  return static_cast<Integer>(value);
}

snp::Tcb parse_minimum_tcb(const Json& json) {
  snp::Tcb minimum;
  for (const auto& member : json.object()) {
    within(quote_start(member.first), [&] {
      const auto component = snp::tcb_component_named(member.first);
      if (!component) {
        throw BadInput("expect_unknown_key",
                       "unknown key; choose from fmc, bootloader, tee, snp, microcode");
      }
      minimum[*component] = number_up_to(255, member.second);
    });
  }
  return minimum;
}

std::set<tdx::Status> parse_statuses(const Json& json) {
  std::set<tdx::Status> statuses;
  for (const Json& name : json.array()) {
    const tdx::Status status = tdx::parse_status(name.string());
    if (status == tdx::Status::kRevoked || status == tdx::Status::kNoMatch) {
      throw BadInput("expect_status", quote(name.string()) + " can never be accepted");
    }
    statuses.insert(status);
  }
  return statuses;
}

std::map<unsigned, std::string> parse_pcrs(const Json& json) {
  std::map<unsigned, std::string> pcrs;
  for (const auto& member : json.object()) {
    within(quote_start(member.first), [&] {
      unsigned index = 0;
      while (index < kPcrCount && member.first != std::to_string(index)) ++index;
      if (index == kPcrCount) throw BadInput("expect_unknown_key", "a PCR's number is 0 to 23");
      pcrs[index] = from_hex(member.second.string());
      if (pcrs[index].size() != 32) throw BadInput("measurement_size", "a PCR has 32 bytes");
    });
  }
  return pcrs;
}

void read_member(std::string_view key, const Json& value, Expectations& expected) {
  if (key == "measurement") {
    expected.measurement = parse_measurement(value.string());
  } else if (key == "nonce") {
    expected.report_data = parse_nonce(value.string());
  } else if (key == "vmpl") {
    expected.vmpl = number_up_to(3, value);
  } else if (key == "allow_migration_agent") {
    expected.allow_migration_agent = value.boolean();
  } else if (key == "product") {
    expected.product = parse_product(value.string());
  } else if (key == "minimum_tcb") {
    expected.minimum_tcb = parse_minimum_tcb(value);
  } else if (key == "rtmr0" || key == "rtmr1" || key == "rtmr2" || key == "rtmr3") {
    expected.rtmrs.at(static_cast<size_t>(key.back() - '0')) = parse_measurement(value.string());
  } else if (key == "accepted_tcb_statuses") {
    expected.accepted_tcb_statuses = parse_statuses(value);
  } else if (key == "minimum_tcb_evaluation_data_number") {
    expected.minimum_tcb_evaluation_data_number = number_up_to<uint32_t>(UINT32_MAX, value);
  } else if (key == "azure_vtpm") {
    expected.azure_vtpm = value.boolean();
  } else if (key == "pcrs") {
    expected.pcrs = parse_pcrs(value);
  } else {
    throw BadInput("expect_unknown_key",
                   "unknown key; choose from measurement, nonce, vmpl, allow_migration_agent, "
                   "product, minimum_tcb, rtmr0 to rtmr3, accepted_tcb_statuses, "
                   "minimum_tcb_evaluation_data_number, azure_vtpm, pcrs");
  }
}

}  // namespace

snp::Product parse_product(const std::string& name) {
  if (const auto product = snp::product_named(name)) return *product;
  throw BadInput("expect_product", quote_start(name) + " is not Milan, Genoa or Turin");
}

std::string parse_measurement(std::string_view hex) {
  std::string bytes = from_hex(hex);
  if (bytes.size() != kMeasurementSize) {
    throw BadInput("measurement_size", fmt::format("a measurement has {} bytes, not {}",
                                                   kMeasurementSize, bytes.size()));
  }
  return bytes;
}

std::string parse_nonce(std::string_view hex) {
  std::string bytes = from_hex(hex);
  if (bytes.empty() || bytes.size() > kReportDataSize) {
    throw BadInput("nonce_size",
                   fmt::format("a nonce has 1 to {} bytes, not {}", kReportDataSize, bytes.size()));
  }
  bytes.resize(kReportDataSize, '\0');
  return bytes;
}

Expectations parse_expectations(std::string_view file) {
  const Json json = Json::parse(decode_text_file(file));
  Expectations expected;
  for (const auto& member : json.object()) {
    within(quote_start(member.first), [&] { read_member(member.first, member.second, expected); });
  }
  return expected;
}

}  // namespace verbatim::verifier
