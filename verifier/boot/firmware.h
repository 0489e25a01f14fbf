#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// What an OVMF file asks the host to set up at launch. Each function throws BadInput.
namespace verbatim::verifier::boot {

inline constexpr uint64_t kPageSize = 4096;
inline constexpr size_t kMaxFirmwareSize = size_t{16} << 20;

struct SnpSection {
  uint32_t address;
  uint32_t size;
  uint32_t type;

  bool operator==(const SnpSection&) const = default;
};

struct SnpTables {
  std::vector<SnpSection> sections;
  uint32_t ap_reset_address = 0;  // Where each vCPU but the first starts.
  uint32_t hashes_table_address = 0;

  bool operator==(const SnpTables&) const = default;
};

SnpTables read_snp_tables(std::string_view firmware);
// For sections from anywhere: whole pages of known types, and not too many.
void require_measurable(const std::vector<SnpSection>& sections);

struct TdxSection {
  enum Type : uint32_t { kCode = 0, kVariables = 1, kHob = 2, kTemporary = 3 };

  std::string_view data;  // In the file.
  uint64_t address;
  uint64_t size;
  uint32_t type;
  bool is_extended;
  bool is_added;
};

std::vector<TdxSection> read_tdx_sections(std::string_view firmware);

}  // namespace verbatim::verifier::boot
