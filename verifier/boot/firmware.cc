// The tables are those of edk2's OvmfPkg/ResetVector.

#include "verifier/boot/firmware.h"

#include <fmt/core.h>

#include <map>

#include "base/byte_reader.h"
#include "verifier/layout.h"

namespace verbatim::verifier::boot {
namespace {

// Real firmware asks for a few megabytes. Each page costs a hash.
constexpr uint64_t kMaxSectionBytes = uint64_t{64} << 20;
constexpr size_t kMaxSections = 256;

[[noreturn]] void refuse(const std::string& cause) { throw BadInput("firmware_format", cause); }

// The table before the reset vector. It is read backwards: an entry is its data, its length and its
// GUID, and the last one has the length of them all.
class Footer {
 public:
  explicit Footer(std::string_view firmware) : firmware_(firmware) {
    if (firmware.empty() || firmware.size() % kPageSize != 0) {
      refuse(fmt::format("firmware is whole pages of 4096 bytes, and this has {} bytes",
                         firmware.size()));
    }
    size_t end = firmware.size() - 32;
    if (guid_before(end) != efi_guid("96b582de-1fb2-45f7-baea-a366c55a082d")) {
      refuse(fmt::format("offset {:#x}: OVMF's footer table is not here", end - kGuidSize));
    }
    const size_t begin = start_of_entry(end, 0);
    for (end -= kTailSize; end > begin;) {
      const size_t start = start_of_entry(end, begin);
      entries_.emplace(guid_before(end),
                       ByteReader(firmware.substr(start, end - kTailSize - start), start));
      end = start;
    }
  }

  bool has(const char* guid) const { return entries_.contains(efi_guid(guid)); }

  uint32_t number(const char* guid, std::string_view what) const {
    if (!has(guid)) refuse(fmt::format("the footer table has no entry for {}", what));
    ByteReader reader = entries_.at(efi_guid(guid));
    return reader.little_endian<uint32_t>(what);
  }

  // The sections of the metadata that the entry points to, and their number.
  std::pair<ByteReader, uint32_t> metadata(const char* guid, std::string_view signature,
                                           std::string_view what) const {
    const uint32_t distance = number(guid, what);
    if (distance > firmware_.size()) refuse(fmt::format("{} would be before the file", what));
    const size_t start = firmware_.size() - distance;
    ByteReader reader(firmware_.substr(start), start);
    const bool is_signed = reader.bytes(4, what) == signature;
    reader.skip(4, "its size");
    if (!is_signed || reader.little_endian<uint32_t>("its version") != 1) {
      refuse(fmt::format("offset {:#x}: this is not version 1 of {}", start, what));
    }
    const auto count = reader.little_endian<uint32_t>("the number of sections");
    if (count > kMaxSections) {
      refuse(fmt::format("offset {:#x}: there are over {} sections", start, kMaxSections));
    }
    return {reader, count};
  }

 private:
  static constexpr size_t kGuidSize = 16;
  static constexpr size_t kTailSize = 2 + kGuidSize;

  std::string_view guid_before(size_t end) const {
    return firmware_.substr(end - kGuidSize, kGuidSize);
  }

  size_t start_of_entry(size_t end, size_t earliest) const {
    if (end - earliest >= kTailSize) {
      ByteReader reader(firmware_.substr(end - kTailSize), end - kTailSize);
      const auto length = reader.little_endian<uint16_t>("an entry's length");
      if (length >= kTailSize && length <= end - earliest) return end - length;
    }
    refuse(fmt::format("offset {:#x}: the entry that ends here does not fit its table", end));
  }

  std::string_view firmware_;
  std::map<std::string, ByteReader> entries_;
};

void require_pages(uint64_t address, uint64_t size, uint64_t& total) {
  if (address % kPageSize != 0 || size % kPageSize != 0 || address >> 52 != 0) {
    refuse(fmt::format("the section at {:#x} is not whole pages of memory", address));
  }
  if (size > kMaxSectionBytes - total) {
    refuse(fmt::format("the sections have over {} MiB", kMaxSectionBytes >> 20));
  }
  total += size;
}

}  // namespace

void require_measurable(const std::vector<SnpSection>& sections) {
  if (sections.size() > kMaxSections)
    refuse(fmt::format("there are over {} sections", kMaxSections));
  uint64_t total = 0;
  for (const auto& [address, size, type] : sections) {
    require_pages(address, size, total);
    if ((type < 1 || type > 4) && type != 0x10) {
      refuse(fmt::format("the section at {:#x} has the unknown type {}", address, type));
    }
  }
}

SnpTables read_snp_tables(std::string_view firmware) {
  constexpr const char* kHashesTable = "7255371f-3a3b-4b04-927b-1da6efa8d454";
  const Footer footer(firmware);
  auto [reader, count] =
      footer.metadata("dc886566-984a-4798-a75e-5585a7bf67cc", "ASEV", "SEV-SNP's metadata");
  SnpTables tables = {
      .ap_reset_address =
          footer.number("00f771de-1a7e-4fcb-890e-68c77e2fb44e", "the reset address"),
      .hashes_table_address =
          footer.has(kHashesTable) ? footer.number(kHashesTable, "the hashes table") : 0};
  for (; count > 0; --count) {
    tables.sections.push_back({reader.little_endian<uint32_t>("a section's address"),
                               reader.little_endian<uint32_t>("a section's size"),
                               reader.little_endian<uint32_t>("a section's type")});
  }
  require_measurable(tables.sections);
  return tables;
}

std::vector<TdxSection> read_tdx_sections(std::string_view firmware) {
  auto [reader, count] =
      Footer(firmware).metadata("e47a6535-984a-4798-865e-4685a7bf8ec2", "TDVF", "TDX's metadata");
  std::vector<TdxSection> sections;
  for (uint64_t total = 0; count > 0; --count) {
    const size_t place = reader.offset();
    const auto offset = reader.little_endian<uint32_t>("a section's offset");
    const auto file_size = reader.little_endian<uint32_t>("a section's size in the file");
    const auto address = reader.little_endian<uint64_t>("a section's address");
    const auto size = reader.little_endian<uint64_t>("a section's size");
    const auto type = reader.little_endian<uint32_t>("a section's type");
    const auto attributes = reader.little_endian<uint32_t>("a section's attributes");
    const bool is_extended = (attributes & 1) != 0;
    require_pages(address, size, total);
    if (uint64_t{offset} + file_size > firmware.size() || (is_extended && file_size < size)) {
      refuse(fmt::format("offset {:#x}: the file does not hold this section's bytes", place));
    }
    sections.push_back({firmware.substr(offset, file_size), address, size, type, is_extended,
                        (attributes & 2) == 0});
  }
  return sections;
}

}  // namespace verbatim::verifier::boot
