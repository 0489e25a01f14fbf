#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "initdata/source.h"
#include "verifier/snp/product.h"

namespace verbatim::verifier {

// What the relying party requires of authentic evidence. Byte strings are raw.
struct Expectations {
  std::optional<std::string> measurement;
  std::optional<std::string> report_data;
  std::optional<initdata::Source> initdata;

  // SEV-SNP only.
  uint32_t vmpl = 0;
  bool allow_migration_agent = false;
  std::optional<snp::Product> product;
  snp::Tcb minimum_tcb;
};

// Each throws BadInput.
std::string parse_measurement(std::string_view hex);
// The REPORT_DATA that carries a nonce: the nonce, then zeros.
std::string parse_nonce(std::string_view hex);
// A JSON file. An unknown key is refused, since a misspelt one would drop a requirement.
Expectations parse_expectations(std::string_view file);

}  // namespace verbatim::verifier
