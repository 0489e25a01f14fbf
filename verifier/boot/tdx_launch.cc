#include "verifier/boot/tdx_launch.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/escape.h"
#include "verifier/event_log.h"
#include "verifier/layout.h"

namespace verbatim::verifier::boot {
namespace {

using namespace std::string_view_literals;

constexpr std::array<std::string_view, 4> kOlderNames = {"two-pass", "patched-kernel",
                                                         "no-separator", "initrd-suffix"};

std::string sha384(std::string_view bytes) { return digest(HashAlgorithm::kSha384, bytes); }

std::string separator() { return sha384("\0\0\0\0"sv); }

// As OVMF widens text: a byte at a time.
std::string utf16(std::string_view text) {
  std::string wide;
  for (const char byte : text) wide += {byte, '\0'};
  return wide;
}

// UEFI_VARIABLE_DATA, without a value.
std::string unset_variable(const char* guid, std::string_view name) {
  return sha384(efi_guid(guid) + little_endian<uint64_t>(name.size()) + std::string(8, '\0') +
                utf16(name));
}

const TdxSection& only_section(std::span<const TdxSection> sections, uint32_t type,
                               std::string_view name) {
  if (std::ranges::count(sections, type, &TdxSection::type) != 1) {
    throw BadInput("firmware_format", fmt::format("the firmware must have one {} section", name));
  }
  return *std::ranges::find(sections, type, &TdxSection::type);
}

// EFI_HOB_RESOURCE_DESCRIPTOR.
std::string memory_range(uint64_t begin, uint64_t end, bool is_accepted) {
  if (begin == end) return "";
  return lay_out(48, {{0, "\3"},
                      {2, little_endian(uint16_t{48})},
                      {24, is_accepted ? "" : "\7"},
                      {28, "\7"},
                      {32, little_endian(begin) + little_endian(end - begin)}});
}

}  // namespace

std::string_view name_of(Older older) { return kOlderNames.at(static_cast<size_t>(older)); }

Older older_named(std::string_view name) {
  const auto* const found = std::ranges::find(kOlderNames, name);
  if (found != kOlderNames.end()) return static_cast<Older>(found - kOlderNames.begin());
  throw BadInput("usage",
                 fmt::format("{} is none of {}", quote_start(name), fmt::join(kOlderNames, ", ")));
}

std::string mrtd_of(std::span<const TdxSection> sections, bool is_two_pass) {
  constexpr size_t kChunkSize = 256;
  std::string measured;
  const auto add_block = [&](const char* operation, uint64_t address) {
    measured += lay_out(128, {{0, operation}, {16, little_endian(address)}});
  };
  for (const TdxSection& section : sections) {
    const uint64_t step = is_two_pass ? section.size : kPageSize;
    for (uint64_t start = 0; start < section.size; start += step) {
      for (uint64_t at = start; section.is_added && at < start + step; at += kPageSize) {
        add_block("MEM.PAGE.ADD", section.address + at);
      }
      for (uint64_t at = start; section.is_extended && at < start + step; at += kChunkSize) {
        add_block("MR.EXTEND", section.address + at);
        measured += section.data.substr(at, kChunkSize);
      }
    }
  }
  return sha384(measured);
}

uint64_t low_memory(uint64_t memory_mib) { return (memory_mib >= 2816 ? 2048 : memory_mib) << 20; }

std::string hob_digest(std::span<const TdxSection> sections, uint64_t memory_mib) {
  constexpr size_t kHeadSize = 56;
  constexpr uint64_t kHighMemory = uint64_t{1} << 32;
  std::vector<TdxSection> accepted;
  std::ranges::copy_if(sections, std::back_inserter(accepted), [](const TdxSection& section) {
    return section.type == TdxSection::kHob || section.type == TdxSection::kTemporary;
  });
  std::ranges::sort(accepted, {}, &TdxSection::address);
  const uint64_t low = low_memory(memory_mib);
  std::string ranges;
  uint64_t done = 0;
  for (const TdxSection& section : accepted) {
    if (section.address < done || section.address + section.size > low) {
      throw BadInput("firmware_format",
                     fmt::format("the section at {:#x} is not in free memory", section.address));
    }
    ranges += memory_range(done, section.address, false);
    done = section.address + section.size;
    ranges += memory_range(section.address, done, true);
  }
  ranges += memory_range(done, low, false);
  ranges += memory_range(kHighMemory, kHighMemory + (memory_mib << 20) - low, false);
  const uint64_t end =
      only_section(sections, TdxSection::kHob, "HOB").address + kHeadSize + ranges.size() + 8;
  // EFI_HOB_HANDOFF_INFO_TABLE.
  return sha384(lay_out(kHeadSize, {{0, "\1"},
                                    {2, little_endian<uint16_t>(kHeadSize)},
                                    {8, "\11"},
                                    {48, little_endian(end)}}) +
                ranges);
}

std::string variables_digest(std::span<const TdxSection> sections) {
  return sha384(only_section(sections, TdxSection::kVariables, "variables").data);
}

std::vector<std::string> rtmr0_digests(const std::string& hob, const std::string& variables,
                                       const HostDigests& host, bool has_second_separator) {
  std::vector<std::string> digests = {hob, variables};
  if (host.smbios) {
    digests.insert(digests.end(), {sha384("\0\0"sv), sha384("/rom@genroms/linuxboot_dma.bin\0"sv)});
  }
  for (const char* name : {"SecureBoot", "PK", "KEK"}) {
    digests.push_back(unset_variable("8be4df61-93ca-11d2-aa0d-00e098032b8c", name));
  }
  for (const char* name : {"db", "dbx"}) {
    digests.push_back(unset_variable("d719b2cb-3d3a-4596-a3bc-dad00e67656f", name));
  }
  digests.insert(digests.end(), {separator(), host.acpi_loader, host.acpi_rsdp, host.acpi_tables});
  if (host.smbios) digests.push_back(*host.smbios);
  std::string boot_order;
  for (size_t i = 0; i < host.boot_options.size(); ++i) {
    boot_order += little_endian(static_cast<uint16_t>(i));
  }
  digests.push_back(sha384(boot_order));
  digests.insert(digests.end(), host.boot_options.begin(), host.boot_options.end());
  if (has_second_separator) digests.push_back(separator());
  return digests;
}

std::string rtmr1_of(const std::string& kernel_digest, bool has_separator) {
  std::vector<std::string> digests = {kernel_digest,
                                      sha384("Calling EFI Application from Boot Option")};
  if (has_separator) digests.push_back(separator());
  digests.insert(digests.end(), {sha384("Exit Boot Services Invocation"),
                                 sha384("Exit Boot Services Returned with Success")});
  return replay(HashAlgorithm::kSha384, digests);
}

InitrdPlace initrd_place_of(const TdxLaunch& launch) {
  if (!launch.initrd_digest) return InitrdPlace::kNone;
  return launch.older.contains(Older::kInitrdSuffix) ? InitrdPlace::kSuffix : InitrdPlace::kPrefix;
}

std::string cmdline_digest(std::string_view cmdline, InitrdPlace initrd_place) {
  return sha384(utf16(
      fmt::format("{}{}{}{}", initrd_place == InitrdPlace::kPrefix ? "initrd=initrd " : "", cmdline,
                  initrd_place == InitrdPlace::kSuffix ? " initrd=initrd" : "", '\0')));
}

std::string rtmr2_of(const std::string& cmdline_digest,
                     const std::optional<std::string>& initrd_digest) {
  std::vector<std::string> digests = {cmdline_digest};
  if (initrd_digest) digests.push_back(*initrd_digest);
  return replay(HashAlgorithm::kSha384, digests);
}

}  // namespace verbatim::verifier::boot
