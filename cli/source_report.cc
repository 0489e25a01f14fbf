#include "cli/source_report.h"

#include <fmt/core.h>

#include "base/escape.h"
#include "base/hex.h"
#include "cli/output.h"
#include "initdata/source_json.h"

namespace verbatim::cli {

Json::Object source_json(const initdata::Source& source) { return to_json(source); }

Json::Object source_json(const initdata::Source& source, const initdata::InputFile& file) {
  Json::Object object = to_json(source);
  if (file.is_from_folder) object.emplace_back("file", file.path);
  return object;
}

void print_source(const initdata::Source& source) {
  print_result(fmt::format("{}: {}, {} bytes", printable(source.place),
                           source.data ? "init-data" : "bare policy", source.measured.size()));
  print_field("algorithm", name_of(source.algorithm));
  print_field("digest", to_hex(source.digest()));
  print_field("SNP HOST_DATA", to_hex(source.host_data()));
  print_field("TDX MRCONFIGID", to_hex(source.mr_config_id()));
  print_field("Azure PCR 8", to_hex(source.azure_pcr8()));
}

void print_field(std::string_view name, std::string_view value) {
  print_result(fmt::format("  {:<14}  {}", name, value));
}

}  // namespace verbatim::cli
