// Fields are named as in Microsoft's PE format, and in Linux's Documentation/arch/x86/boot.rst.

#include "verifier/boot/kernel.h"

#include <algorithm>
#include <vector>

#include "base/byte_reader.h"
#include "base/digest.h"
#include "verifier/boot/tdx_launch.h"
#include "verifier/layout.h"

namespace verbatim::verifier::boot {
namespace {

using namespace std::string_view_literals;

std::string_view slice(std::string_view kernel, size_t offset, size_t size,
                       std::string_view field) {
  return ByteReader(kernel.substr(std::min(offset, kernel.size())), offset).bytes(size, field);
}

template <typename Integer>
Integer number_at(std::string_view kernel, size_t offset, std::string_view field) {
  return ByteReader(slice(kernel, offset, sizeof(Integer), field)).little_endian<Integer>(field);
}

void require(bool holds, size_t offset, std::string_view cause) {
  if (!holds) throw BadInput("kernel_format", fmt::format("offset {:#x}: {}", offset, cause));
}

// Offsets and sizes in the file, in the file's order.
std::vector<std::pair<size_t, size_t>> sections_of(std::string_view kernel, size_t pe) {
  std::vector<std::pair<size_t, size_t>> sections;
  size_t header = pe + 24 + number_at<uint16_t>(kernel, pe + 20, "SizeOfOptionalHeader");
  for (auto left = number_at<uint16_t>(kernel, pe + 6, "NumberOfSections"); left > 0; --left) {
    const auto size = number_at<uint32_t>(kernel, header + 16, "SizeOfRawData");
    const auto offset = number_at<uint32_t>(kernel, header + 20, "PointerToRawData");
    if (size > 0) sections.emplace_back(offset, size);
    header += 40;
  }
  std::ranges::stable_sort(sections, {}, &std::pair<size_t, size_t>::first);
  return sections;
}

}  // namespace

std::string authenticode_digest(std::string_view kernel) {
  require(kernel.starts_with("MZ"), 0,
          "TDX's firmware boots only an EFI program, such as vmlinuz and not vmlinux");
  const size_t pe = number_at<uint32_t>(kernel, 0x3C, "the PE header's offset");
  require(slice(kernel, pe, 4, "the PE signature") == "PE\0\0"sv, pe, "this is no PE header");
  const size_t optional = pe + 24;
  require(number_at<uint16_t>(kernel, optional, "Magic") == 0x20B, optional,
          "this is not a 64-bit program");
  const size_t headers_size = number_at<uint32_t>(kernel, optional + 60, "SizeOfHeaders");
  const size_t checksum = optional + 64;
  const size_t certificate_entry = optional + 144;
  const bool has_entry = number_at<uint32_t>(kernel, optional + 108, "NumberOfRvaAndSizes") > 4;
  require(headers_size >= (has_entry ? certificate_entry + 8 : checksum + 4), optional + 60,
          "SizeOfHeaders is too small");

  std::string hashed(slice(kernel, 0, headers_size, "the headers"));
  if (has_entry) hashed.erase(certificate_entry, 8);
  hashed.erase(checksum, 4);
  size_t total = headers_size;
  for (const auto& [offset, size] : sections_of(kernel, pe)) {
    hashed += slice(kernel, offset, size, "a section");
    total += size;
    require(total <= kernel.size(), offset, "the sections overlap");
  }
  const size_t signatures =
      has_entry ? number_at<uint32_t>(kernel, certificate_entry + 4, "the certificates' size") : 0;
  if (total < kernel.size()) {
    require(signatures <= kernel.size() - total, certificate_entry, "the certificates do not fit");
    hashed += kernel.substr(total, kernel.size() - total - signatures);
  }
  return digest(HashAlgorithm::kSha384, hashed);
}

std::string as_patched_by_qemu(std::string kernel, uint64_t memory_mib,
                               std::optional<uint64_t> initrd_size) {
  constexpr uint64_t kAcpiDataSize = 0x28000;
  require(slice(kernel, 0x202, 4, "header") == "HdrS" &&
              number_at<uint16_t>(kernel, 0x206, "version") >= 0x20C,
          0x202, "this is not the header of Linux 3.8 or later");
  const bool loads_anywhere = (number_at<uint16_t>(kernel, 0x236, "xloadflags") & 2) != 0;
  const auto put = [&](size_t offset, auto value) {
    kernel.replace(offset, sizeof value, little_endian(value));
  };
  put(0x210, uint8_t{0xB0});                               // type_of_loader
  put(0x211, static_cast<uint8_t>(kernel[0x211] | 0x80));  // loadflags
  put(0x224, uint16_t{0xFE00});                            // heap_end_ptr
  put(0x228, uint32_t{0x20000});                           // cmd_line_ptr
  if (!initrd_size) return kernel;

  const uint64_t highest = std::min<uint64_t>(
      low_memory(memory_mib) - kAcpiDataSize - 1,
      loads_anywhere ? UINT32_MAX : number_at<uint32_t>(kernel, 0x22C, "initrd_addr_max"));
  if (*initrd_size >= highest)
    throw BadInput("usage", "the initrd does not fit in the VM's memory");
  put(0x218,
      static_cast<uint32_t>((highest - *initrd_size) / kPageSize * kPageSize));  // ramdisk_image
  put(0x21C, static_cast<uint32_t>(*initrd_size));                               // ramdisk_size
  return kernel;
}

}  // namespace verbatim::verifier::boot
