// Structures are those of AMD's SEV-SNP firmware ABI, under SNP_LAUNCH_UPDATE.

#include "verifier/boot/snp_launch.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/digest.h"
#include "base/error.h"
#include "base/escape.h"
#include "verifier/layout.h"

namespace verbatim::verifier::boot {
namespace {

using enum HashAlgorithm;

enum class PageType : char { kNormal = 1, kVmsa = 2, kZero = 3, kSecrets = 5, kCpuid = 6 };

constexpr size_t kDigestSize = 48;
constexpr uint32_t kSecretsSection = 2;
constexpr uint32_t kCpuidSection = 3;
constexpr uint32_t kHashesSection = 0x10;
constexpr uint64_t kVmsaAddress = 0xFFFFFFFFF000;

constexpr VcpuType kVcpuTypes[] = {{"EPYC-v4", 0x800F12},
                                   {"EPYC-Rome", 0x830F10},
                                   {"EPYC-Milan", 0xA00F11},
                                   {"EPYC-Genoa", 0xA10F10},
                                   {"EPYC-Turin", 0xB00F00}};

// The new digest is that of PAGE_INFO, which starts with the old one.
void add_page(std::string& state, PageType type, uint64_t address, std::string_view contents = "") {
  state += contents;
  state.resize(2 * kDigestSize, '\0');
  state += {0x70, 0, static_cast<char>(type), 0, 0, 0, 0, 0};
  state = digest(kSha384, state.append(little_endian(address)));
}

// QEMU puts it in memory, and the firmware boots only files that match it.
std::string hashes_page(const SnpLaunch& launch, std::string_view cmdline) {
  const auto entry = [](const char* guid, const std::string& sha256) {
    return efi_guid(guid) + little_endian(uint16_t{50}) + sha256;
  };
  const std::string table =
      efi_guid("9438d606-4f22-4cc9-b479-a793d411fd21") + little_endian(uint16_t{168}) +
      entry("97d02dd8-bd20-4c94-aa78-e7714d36ab2a", digest(kSha256, std::string(cmdline) + '\0')) +
      entry("44baf731-3a2f-4bd7-9af1-41e29169781d",
            launch.initrd_sha256.value_or(digest(kSha256, ""))) +
      entry("4de79437-abd2-427f-b835-d5b172d2045b", *launch.kernel_sha256);
  const size_t offset = launch.tables.hashes_table_address % kPageSize;
  const auto has_table = [&](const SnpSection& section) {
    return section.type == kHashesSection && section.size == kPageSize &&
           section.address == launch.tables.hashes_table_address - offset;
  };
  if (std::ranges::none_of(launch.tables.sections, has_table) ||
      offset + table.size() > kPageSize) {
    throw BadInput("firmware_no_hashes",
                   "the firmware has no kernel hashes section, so a kernel cannot be measured; use "
                   "OVMF's AmdSev build, as Kata does");
  }
  return lay_out(kPageSize, {{offset, table}});
}

std::string before_vcpus(const SnpLaunch& launch, std::string_view cmdline) {
  const std::string hashes = launch.kernel_sha256 ? hashes_page(launch, cmdline) : "";
  std::string state = launch.firmware_digest;
  for (const auto& [address, size, type] : launch.tables.sections) {
    if (type == kSecretsSection || type == kCpuidSection) {
      add_page(state, type == kSecretsSection ? PageType::kSecrets : PageType::kCpuid, address);
    } else if (type == kHashesSection && launch.kernel_sha256) {
      add_page(state, PageType::kNormal, address, digest(kSha384, hashes));
    } else {
      for (uint64_t at = 0; at < size; at += kPageSize)
        add_page(state, PageType::kZero, address + at);
    }
  }
  return state;
}

// A vCPU's registers as KVM resets them.
std::string vmsa_digest(const SnpLaunch& launch, uint32_t start) {
  const auto segment = [](uint16_t attributes, uint16_t selector = 0, uint64_t base = 0) {
    return little_endian(selector) + little_endian(attributes) + little_endian(uint32_t{0xFFFF}) +
           little_endian(base);
  };
  const auto number = little_endian<uint64_t>;
  const std::string data = segment(0x93);
  return digest(kSha384,
                lay_out(kPageSize, {{0x000, data},                                       // ES
                                    {0x010, segment(0x9B, 0xF000, start & 0xFFFF0000)},  // CS
                                    {0x020, data + data + data + data},           // SS, DS, FS, GS
                                    {0x060, segment(0) + segment(0x82)},          // GDTR, LDTR
                                    {0x080, segment(0) + segment(0x8B)},          // IDTR, TR
                                    {0x0D0, number(0x1000)},                      // EFER
                                    {0x148, number(0x40)},                        // CR4
                                    {0x158, number(0x10)},                        // CR0
                                    {0x160, number(0x400) + number(0xFFFF0FF0)},  // DR7, DR6
                                    {0x170, number(2) + number(start & 0xFFFF)},  // RFLAGS, RIP
                                    {0x268, number(0x0007040600070406)},          // PAT
                                    {0x310, number(launch.vcpu_type.signature)},  // RDX
                                    {0x3B0, number(launch.guest_features)},
                                    {0x3E8, number(1)},         // XCR0
                                    {0x408, number(0x1F80)},    // MXCSR
                                    {0x410, number(0x37F)}}));  // x87's control word
}

// Adds vCPUs until there are `most`, or until the digest is `wanted`. Returns their number.
uint32_t add_vcpus(std::string& state, const SnpLaunch& launch, uint32_t most,
                   std::string_view wanted) {
  add_page(state, PageType::kVmsa, kVmsaAddress, vmsa_digest(launch, 0xFFFFFFF0));
  const std::string other = most > 1 ? vmsa_digest(launch, launch.tables.ap_reset_address) : "";
  uint32_t count = 1;
  for (; count < most && state != wanted; ++count) {
    add_page(state, PageType::kVmsa, kVmsaAddress, other);
  }
  return count;
}

}  // namespace

std::span<const VcpuType> vcpu_types() { return kVcpuTypes; }

VcpuType vcpu_type_named(std::string_view name) {
  const auto model_of = [](std::string_view text) {
    const std::string_view last = text.substr(text.rfind('-') + 1);
    const bool is_version = last == "IBPB" || (last.size() == 2 && last >= "v1" && last <= "v9");
    return is_version && last != text ? text.substr(0, text.rfind('-')) : text;
  };
  for (const VcpuType& type : kVcpuTypes) {
    if (model_of(type.name) == model_of(name)) return type;
  }
  throw BadInput("vcpu_type", quote_start(name) +
                                  " is not EPYC, EPYC-Rome, EPYC-Milan, "
                                  "EPYC-Genoa or EPYC-Turin, with or without -vN");
}

std::string snp_firmware_digest(std::string_view firmware) {
  std::string state(kDigestSize, '\0');
  const uint64_t start = (uint64_t{1} << 32) - firmware.size();
  for (size_t at = 0; at < firmware.size(); at += kPageSize) {
    add_page(state, PageType::kNormal, start + at, digest(kSha384, firmware.substr(at, kPageSize)));
  }
  return state;
}

std::string measurement_of(const SnpLaunch& launch, std::string_view cmdline) {
  std::string state = before_vcpus(launch, cmdline);
  add_vcpus(state, launch, launch.vcpus, "");
  return state;
}

std::optional<uint32_t> vcpus_for(std::string_view measurement, const SnpLaunch& launch,
                                  std::string_view cmdline, uint32_t most) {
  std::string state = before_vcpus(launch, cmdline);
  const uint32_t count = add_vcpus(state, launch, most, measurement);
  return state == measurement ? std::optional(count) : std::nullopt;
}

}  // namespace verbatim::verifier::boot
