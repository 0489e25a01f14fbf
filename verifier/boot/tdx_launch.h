#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "verifier/boot/firmware.h"

// TDX's registers, for a kernel that QEMU boots directly under OVMF. Digests are raw SHA-384.
namespace verbatim::verifier::boot {

// Where earlier releases measure the same inputs otherwise than those of Kata 4.1.0 do.
enum class Older {
  kTwoPass,        // QEMU 8 adds all of a section's pages before it extends MRTD.
  kPatchedKernel,  // QEMU before 10.2 writes into the kernel's header.
  kNoSeparator,    // OVMF extends RTMR0, and not RTMR1, with the second separator.
  kInitrdSuffix,   // OVMF before 202508 puts initrd=initrd after the command line.
};

std::string_view name_of(Older older);
// Throws BadInput.
Older older_named(std::string_view name);

// What RTMR0 to RTMR2 are made of, but for the command line.
struct TdxLaunch {
  std::set<Older> older;
  std::vector<std::string> rtmr0_digests;  // Empty if they are not known.
  std::optional<std::string> kernel_digest;
  std::optional<std::string> initrd_digest;
  // With the other choice of kTwoPass and of kPatchedKernel. They only explain a mismatch.
  std::optional<std::string> other_mrtd;
  std::optional<std::string> other_kernel_digest;
};

std::string mrtd_of(std::span<const TdxSection> sections, bool is_two_pass);

// The events of RTMR0 that depend on the host's QEMU, on the VM's devices or on OVMF's build.
struct HostDigests {
  std::string acpi_loader;
  std::string acpi_rsdp;
  std::string acpi_tables;
  std::optional<std::string> smbios;  // Firmware that measures it also measures the boot menu.
  std::vector<std::string> boot_options;
};

// Of the list of memory that the host gives the firmware. Throws BadInput.
std::string hob_digest(std::span<const TdxSection> sections, uint64_t memory_mib);
// Throws BadInput.
std::string variables_digest(std::span<const TdxSection> sections);
std::vector<std::string> rtmr0_digests(const std::string& hob, const std::string& variables,
                                       const HostDigests& host, bool has_second_separator);

std::string rtmr1_of(const std::string& kernel_digest, bool has_separator);

// `initrd_place` is where the firmware names the initrd.
enum class InitrdPlace { kNone, kPrefix, kSuffix };
InitrdPlace initrd_place_of(const TdxLaunch& launch);
std::string cmdline_digest(std::string_view cmdline, InitrdPlace initrd_place);
std::string rtmr2_of(const std::string& cmdline_digest,
                     const std::optional<std::string>& initrd_digest);

// The memory below 4 GiB in QEMU's machine q35.
uint64_t low_memory(uint64_t memory_mib);

}  // namespace verbatim::verifier::boot
