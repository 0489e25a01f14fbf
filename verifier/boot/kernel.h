#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// A Linux kernel as OVMF measures it. Each function throws BadInput.
namespace verbatim::verifier::boot {

// The SHA-384 that Authenticode defines for an EFI program.
std::string authenticode_digest(std::string_view kernel);

// With the header that QEMU before 10.2 writes.
std::string as_patched_by_qemu(std::string kernel, uint64_t memory_mib,
                               std::optional<uint64_t> initrd_size);

}  // namespace verbatim::verifier::boot
