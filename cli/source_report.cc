#include "cli/source_report.h"

#include <fmt/core.h>

#include "base/escape.h"
#include "base/hex.h"
#include "cli/output.h"

namespace verbatim::cli {
namespace {

Json null_if_empty(const std::string& text) { return text.empty() ? Json() : Json(text); }

}  // namespace

Json::Object source_json(const initdata::Source& source) {
  return {
      {"algorithm", name_of(source.algorithm)},
      {"digest", to_hex(source.digest())},
      {"host_data", to_hex(source.host_data())},
      {"mr_config_id", to_hex(source.mr_config_id())},
      {"policy_sha256",
       source.policy ? Json(to_hex(digest(HashAlgorithm::kSha256, *source.policy))) : Json()},
      {"document", source.data ? "initdata" : "policy"},
      {"size", source.measured.size()},
      {"form", name_of(source.form)},
      {"workload", null_if_empty(source.workload)},
      {"annotation", null_if_empty(source.annotation)},
      {"warnings", Json::Array(source.warnings.begin(), source.warnings.end())},
  };
}

void print_source(const initdata::Source& source) {
  print_result(fmt::format("{}: {}, {} bytes", printable(source.place),
                           source.data ? "init-data" : "bare policy", source.measured.size()));
  print_field("algorithm", name_of(source.algorithm));
  print_field("digest", to_hex(source.digest()));
  print_field("SNP HOST_DATA", to_hex(source.host_data()));
  print_field("TDX MRCONFIGID", to_hex(source.mr_config_id()));
}

void print_field(std::string_view name, std::string_view value) {
  print_result(fmt::format("  {:<14}  {}", name, value));
}

}  // namespace verbatim::cli
