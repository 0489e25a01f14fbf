#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "verifier/boot/firmware.h"

// SEV-SNP's launch measurement, for a guest that QEMU starts.
namespace verbatim::verifier::boot {

inline constexpr uint32_t kMaxVcpus = 4096;

struct VcpuType {
  std::string_view name;
  uint32_t signature;
};

// Kata's comes first.
std::span<const VcpuType> vcpu_types();
// By any of QEMU's names. Throws BadInput.
VcpuType vcpu_type_named(std::string_view name);

// All that the measurement depends on, but for the command line. Digests are raw.
struct SnpLaunch {
  std::string firmware_digest;  // The launch digest after the firmware's pages.
  SnpTables tables;
  std::optional<std::string> kernel_sha256;  // Without it, nothing that the firmware boots counts.
  std::optional<std::string> initrd_sha256;
  uint32_t vcpus = 1;
  VcpuType vcpu_type = vcpu_types()[0];
  uint64_t guest_features = 1;
};

std::string snp_firmware_digest(std::string_view firmware);

// These throw BadInput if there is a kernel, and the firmware cannot measure one.
std::string measurement_of(const SnpLaunch& launch, std::string_view cmdline);
// The number of vCPUs, up to `most`, with which `launch` would give `measurement`.
std::optional<uint32_t> vcpus_for(std::string_view measurement, const SnpLaunch& launch,
                                  std::string_view cmdline, uint32_t most);

}  // namespace verbatim::verifier::boot
