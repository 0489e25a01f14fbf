#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "initdata/source.h"
#include "verifier/boot/guest.h"
#include "verifier/snp/product.h"
#include "verifier/tdx/documents.h"

namespace verbatim::verifier {

// What the relying party requires of authentic evidence. Byte strings are raw.
struct Expectations {
  std::optional<std::string> measurement;
  std::optional<std::string> report_data;
  std::optional<initdata::Source> initdata;

  bool allow_migration_agent = false;

  // SEV-SNP only.
  uint32_t vmpl = 0;
  std::optional<snp::Product> product;
  snp::Tcb minimum_tcb;

  // TDX only.
  std::array<std::optional<std::string>, 4> rtmrs;
  std::optional<std::set<tdx::Status>> accepted_tcb_statuses;  // By default, UpToDate.
  uint32_t minimum_tcb_evaluation_data_number = 0;

  // Whether `measurement` is that of Azure's paravisor, which keeps a vTPM for the guest.
  bool azure_vtpm = false;
  std::map<unsigned, std::string> pcrs;

  // What `measurement` and the other registers are made of, as far as that is known.
  boot::Inputs inputs;
  // Any one of these, in place of the registers and `inputs` above.
  std::vector<boot::Guest> guests;
  // One that the guest is said to have booted with. It is compared with the evidence, and judged.
  std::optional<std::string> cmdline;
  // In place of `report_data`: the nonce that a key broker issued, for a whole request or a token.
  std::optional<std::string> challenge;

  boot::Guest guest() const { return {measurement, rtmrs, pcrs, inputs}; }
  void expect(const boot::Guest& guest);

  // The host picks the TEE, so a floor that is set for one alone must not pass on the other.
  bool has_snp_floor() const { return !minimum_tcb.empty(); }
  bool has_tdx_floor() const {
    return accepted_tcb_statuses || minimum_tcb_evaluation_data_number > 0;
  }
};

// Each throws BadInput.
snp::Product parse_product(const std::string& name);
std::string parse_measurement(std::string_view hex);
// The REPORT_DATA that carries a nonce: the nonce, then zeros.
std::string parse_nonce(std::string_view hex);
// A JSON file. An unknown key is refused, since a misspelt one would drop a requirement.
Expectations parse_expectations(std::string_view file);

// Such a file, with a member on each line for people to edit.
std::string expectations_text(const Json::Object& members);
// The members of `file`, with `guest` among its "measurements".
Json::Object with_another_guest(std::string_view file, const boot::Guest& guest);

}  // namespace verbatim::verifier
