#include "verifier/expectations.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/escape.h"
#include "base/hex.h"
#include "base/json.h"
#include "base/text.h"
#include "verifier/json_member.h"

namespace verbatim::verifier {
namespace {

constexpr size_t kMeasurementSize = 48;
constexpr size_t kReportDataSize = 64;
constexpr size_t kMaxGuests = 1024;
constexpr std::string_view kGuests = "measurements";
constexpr std::string_view kGuestKeys = "measurement, rtmr0 to rtmr3, pcrs, cmdline, shim, inputs";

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

boot::Guest parse_guest(const Json& json) {
  if (json.is_string()) return {parse_measurement(json.string())};
  boot::Guest guest;
  for (const auto& member : json.object()) {
    within(quote_start(member.first), [&] {
      if (read_guest_member(member.first, member.second, guest)) return;
      throw BadInput("expect_unknown_key", fmt::format("unknown key; choose from {}", kGuestKeys));
    });
  }
  if (!guest.measurement) throw BadInput("expect_guests", "it has no \"measurement\"");
  return guest;
}

std::vector<boot::Guest> parse_guests(const Json& json) {
  if (json.array().empty() || json.array().size() > kMaxGuests) {
    throw BadInput("expect_guests", fmt::format("list 1 to {} guests", kMaxGuests));
  }
  std::vector<boot::Guest> guests;
  for (const Json& item : json.array()) {
    within(fmt::format("item {}", guests.size() + 1), [&] { guests.push_back(parse_guest(item)); });
  }
  return guests;
}

void read_member(std::string_view key, const Json& value, Expectations& expected) {
  if (key == kGuests) {
    expected.guests = parse_guests(value);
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
  } else if (key == "accepted_tcb_statuses") {
    expected.accepted_tcb_statuses = parse_statuses(value);
  } else if (key == "minimum_tcb_evaluation_data_number") {
    expected.minimum_tcb_evaluation_data_number = number_up_to<uint32_t>(UINT32_MAX, value);
  } else if (key == "azure_vtpm") {
    expected.azure_vtpm = value.boolean();
  } else {
    throw BadInput(
        "expect_unknown_key",
        fmt::format("unknown key; choose from {}, {}, nonce, vmpl, allow_migration_agent, "
                    "product, minimum_tcb, accepted_tcb_statuses, "
                    "minimum_tcb_evaluation_data_number, azure_vtpm",
                    kGuestKeys, kGuests));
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
  boot::Guest guest;
  for (const auto& member : json.object()) {
    within(quote_start(member.first), [&] {
      if (!read_guest_member(member.first, member.second, guest)) {
        read_member(member.first, member.second, expected);
      } else if (json.find(kGuests) != nullptr) {
        throw BadInput("expect_guests",
                       "beside \"measurements\", this belongs in each of its items");
      }
    });
  }
  expected.expect(guest);
  return expected;
}

void Expectations::expect(const boot::Guest& guest) {
  measurement = guest.measurement;
  rtmrs = guest.rtmrs;
  pcrs = guest.pcrs;
  inputs = guest.inputs;
}

std::string expectations_text(const Json::Object& members) {
  std::string text;
  for (const auto& [key, value] : members) {
    text += fmt::format("{}\n  {}: ", text.empty() ? "{" : ",", Json(key).dump());
    if (key != kGuests) {
      text += value.dump();
      continue;
    }
    for (const Json& guest : value.array()) {
      text += fmt::format("{}\n    {}", &guest == value.array().data() ? "[" : ",", guest.dump());
    }
    text += "\n  ]";
  }
  return text + "\n}\n";
}

Json::Object with_another_guest(std::string_view file, const boot::Guest& guest) {
  const Expectations old = parse_expectations(file);
  std::vector<boot::Guest> earlier = old.guests;
  if (!to_json(old.guest()).empty()) earlier.push_back(old.guest());
  Json::Array guests;
  for (const boot::Guest& each : earlier) {
    if (each.measurement != guest.measurement || each.rtmrs != guest.rtmrs || !each.pcrs.empty()) {
      guests.emplace_back(to_json(each));
    }
  }
  guests.emplace_back(to_json(guest));
  parse_guests(guests);

  Json::Object members = Json::parse(decode_text_file(file)).object();
  std::erase_if(members, [](const auto& member) {
    boot::Guest ignored;
    return member.first == kGuests || read_guest_member(member.first, member.second, ignored);
  });
  members.emplace_back(kGuests, std::move(guests));
  return members;
}

}  // namespace verbatim::verifier
