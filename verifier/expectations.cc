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

uint8_t number_up_to(uint8_t maximum, const Json& json) {
  const uint64_t value = json.unsigned_integer();
  if (value > maximum) {
    throw BadInput("expect_range", fmt::format("{} is not between 0 and {}", value, maximum));
  }
  return static_cast<uint8_t>(value);
}

snp::Product parse_product(const std::string& name) {
  if (const auto product = snp::product_named(name)) return *product;
  throw BadInput("expect_product", quote_start(name) + " is not Milan, Genoa or Turin");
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
  } else {
    throw BadInput("expect_unknown_key",
                   "unknown key; choose from measurement, nonce, vmpl, allow_migration_agent, "
                   "product, minimum_tcb");
  }
}

}  // namespace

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
