#include "verifier/boot/guest.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/hex.h"
#include "verifier/boot/cmdline.h"
#include "verifier/boot/registers.h"
#include "verifier/json_member.h"

namespace verbatim::verifier::boot {
namespace {

constexpr std::array<std::string_view, 4> kShimNames = {"present", "absent", "insecure-no-tee",
                                                        "unknown"};

template <size_t size>
std::string digest_in(const Json& value) {
  std::string bytes = from_hex(value.string());
  if (bytes.size() == size) return bytes;
  throw BadInput("measurement_size",
                 fmt::format("{} has {} bytes, not {}",
                             size == 48 ? "a measurement" : "this digest", size, bytes.size()));
}

template <size_t size>
std::optional<std::string> digest_or_null(const Json& value) {
  return value.is_null() ? std::nullopt : std::optional(digest_in<size>(value));
}

Json hex_or_null(const std::optional<std::string>& bytes) {
  return bytes ? Json(to_hex(*bytes)) : Json();
}

uint32_t u32(const Json& value) { return number_up_to<uint32_t>(UINT32_MAX, value); }

std::map<unsigned, std::string> read_pcrs(const Json& json) {
  std::map<unsigned, std::string> pcrs;
  for (const auto& member : json.object()) {
    within(quote_start(member.first), [&] {
      unsigned index = 0;
      while (index < kPcrCount && member.first != std::to_string(index)) ++index;
      if (index == kPcrCount) throw BadInput("expect_unknown_key", "a PCR's number is 0 to 23");
      pcrs[index] = digest_in<32>(member.second);
    });
  }
  return pcrs;
}

Json::Object json_of(const SnpLaunch& launch) {
  Json::Array sections;
  for (const auto& [address, size, type] : launch.tables.sections) {
    sections.emplace_back(Json::Array{address, size, type});
  }
  return {{"tee", "snp"},
          {"firmware_digest", to_hex(launch.firmware_digest)},
          {"kernel_sha256", hex_or_null(launch.kernel_sha256)},
          {"initrd_sha256", hex_or_null(launch.initrd_sha256)},
          {"vcpus", launch.vcpus},
          {"vcpu_type", launch.vcpu_type.name},
          {"guest_features", launch.guest_features},
          {"ap_reset_address", launch.tables.ap_reset_address},
          {"hashes_table_address", launch.tables.hashes_table_address},
          {"sections", std::move(sections)}};
}

std::vector<SnpSection> read_sections(const Json& json) {
  std::vector<SnpSection> sections;
  for (const Json& item : json.array()) {
    const Json::Array& numbers = item.array();
    if (numbers.size() != 3)
      throw BadInput("expect_range", "a section is an address, a size and a type");
    sections.push_back({u32(numbers[0]), u32(numbers[1]), u32(numbers[2])});
  }
  require_measurable(sections);
  return sections;
}

SnpLaunch read_snp(const Json& json) {
  SnpLaunch launch = {
      .firmware_digest = member(json, "firmware_digest", digest_in<48>),
      .tables = {member(json, "sections", read_sections), member(json, "ap_reset_address", u32),
                 member(json, "hashes_table_address", u32)},
      .kernel_sha256 = member(json, "kernel_sha256", digest_or_null<32>),
      .initrd_sha256 = member(json, "initrd_sha256", digest_or_null<32>),
      .vcpus = member(json, "vcpus",
                      [](const Json& value) { return number_up_to<uint32_t>(kMaxVcpus, value); }),
      .vcpu_type = member(json, "vcpu_type",
                          [](const Json& value) { return vcpu_type_named(value.string()); }),
      .guest_features = member(json, "guest_features",
                               [](const Json& value) { return value.unsigned_integer(); })};
  measurement_of(launch, "");  // What cannot be measured is refused now, and not at each use.
  return launch;
}

Json::Object json_of(const TdxLaunch& launch) {
  Json::Array older;
  for (const Older each : launch.older) older.emplace_back(name_of(each));
  Json::Array rtmr0;
  for (const std::string& digest : launch.rtmr0_digests) rtmr0.emplace_back(to_hex(digest));
  return {{"tee", "tdx"},
          {"kernel_digest", hex_or_null(launch.kernel_digest)},
          {"initrd_digest", hex_or_null(launch.initrd_digest)},
          {"older", std::move(older)},
          {"other_mrtd", hex_or_null(launch.other_mrtd)},
          {"other_kernel_digest", hex_or_null(launch.other_kernel_digest)},
          {"rtmr0_digests", std::move(rtmr0)}};
}

TdxLaunch read_tdx(const Json& json) {
  TdxLaunch launch = {
      .kernel_digest = member(json, "kernel_digest", digest_or_null<48>),
      .initrd_digest = member(json, "initrd_digest", digest_or_null<48>),
      .other_mrtd = member(json, "other_mrtd", digest_or_null<48>),
      .other_kernel_digest = member(json, "other_kernel_digest", digest_or_null<48>)};
  member(json, "older", [&](const Json& names) {
    for (const Json& name : names.array()) launch.older.insert(older_named(name.string()));
  });
  member(json, "rtmr0_digests", [&](const Json& digests) {
    std::ranges::transform(digests.array(), std::back_inserter(launch.rtmr0_digests),
                           digest_in<48>);
  });
  return launch;
}

void read_launch(const Json& json, Inputs& inputs) {
  const std::string& tee = json.at("tee").string();
  if (tee != "snp" && tee != "tdx") throw BadInput("expect_tee", R"("tee" is "snp" or "tdx")");
  const Json known = tee == "snp" ? json_of(inputs.snp.emplace(read_snp(json)))
                                  : json_of(inputs.tdx.emplace(read_tdx(json)));
  for (const auto& [key, value] : json.object()) {
    if (known.find(key) == nullptr)
      throw BadInput("expect_unknown_key", quote_start(key) + ": unknown key");
  }
}

Shim read_shim(const Json& value) {
  const auto* const found = std::ranges::find(kShimNames, value.string());
  if (found != kShimNames.end()) return static_cast<Shim>(found - kShimNames.begin());
  throw BadInput("expect_shim", "choose from present, absent, insecure-no-tee and unknown");
}

std::optional<GuestFinding> judge_shim(Shim shim) {
  switch (shim) {
    case Shim::kPresent:
      break;
    case Shim::kAbsent:
      return {{"shim_absent", "",
               "the measured image can start its agent without the shim, which then trims values"}};
    case Shim::kInsecureNoTee:
      return {
          {"shim_insecure", "",
           "the measured image was made with --insecure-no-tee, and never checks its init-data"}};
    case Shim::kUnknown:
      return {{"shim_unknown", "",
               "`image check` could not tell whether the measured image has the shim"}};
  }
  return std::nullopt;
}

}  // namespace

std::string_view name_of(Shim shim) { return kShimNames.at(static_cast<size_t>(shim)); }

std::optional<bool> Inputs::has_initrd() const {
  if (snp) return snp->initrd_sha256.has_value();
  if (tdx) return tdx->initrd_digest.has_value();
  return std::nullopt;
}

bool read_guest_member(std::string_view key, const Json& value, Guest& guest) {
  if (key == "measurement") {
    guest.measurement = digest_in<48>(value);
  } else if (key == "rtmr0" || key == "rtmr1" || key == "rtmr2" || key == "rtmr3") {
    guest.rtmrs.at(static_cast<size_t>(key.back() - '0')) = digest_in<48>(value);
  } else if (key == "pcrs") {
    guest.pcrs = read_pcrs(value);
  } else if (key == "cmdline") {
    guest.inputs.cmdline = value.string();
  } else if (key == "shim") {
    guest.inputs.shim = read_shim(value);
  } else if (key == "inputs") {
    read_launch(value, guest.inputs);
  } else {
    return false;
  }
  return true;
}

Json::Object to_json(const Guest& guest) {
  Json::Object json;
  if (guest.measurement) json.emplace_back("measurement", to_hex(*guest.measurement));
  for (size_t i = 0; i < guest.rtmrs.size(); ++i) {
    if (guest.rtmrs[i]) json.emplace_back(fmt::format("rtmr{}", i), to_hex(*guest.rtmrs[i]));
  }
  Json::Object pcrs;
  for (const auto& [index, value] : guest.pcrs)
    pcrs.emplace_back(std::to_string(index), to_hex(value));
  if (!pcrs.empty()) json.emplace_back("pcrs", std::move(pcrs));
  const Inputs& inputs = guest.inputs;
  if (inputs.cmdline) json.emplace_back("cmdline", *inputs.cmdline);
  if (inputs.shim) json.emplace_back("shim", name_of(*inputs.shim));
  if (inputs.snp) json.emplace_back("inputs", json_of(*inputs.snp));
  if (inputs.tdx) json.emplace_back("inputs", json_of(*inputs.tdx));
  return json;
}

std::vector<GuestFinding> judge(const Inputs& inputs) {
  std::vector<GuestFinding> findings;
  if (inputs.cmdline) findings = judge_cmdline(*inputs.cmdline, inputs.has_initrd());
  if (inputs.snp && !inputs.snp->kernel_sha256) {
    findings.push_back({"kernel_not_measured", "",
                        "the measurement covers only the firmware, so the host picks the kernel"});
  }
  if (const auto shim = inputs.shim ? judge_shim(*inputs.shim) : std::nullopt)
    findings.push_back(*shim);
  return findings;
}

}  // namespace verbatim::verifier::boot
