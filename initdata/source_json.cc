#include "initdata/source_json.h"

#include "base/hex.h"

namespace verbatim::initdata {
namespace {

Json null_if_empty(const std::string& text) { return text.empty() ? Json() : Json(text); }

}  // namespace

Json::Object to_json(const Source& source) {
  return {
      {"algorithm", name_of(source.algorithm)},
      {"digest", to_hex(source.digest())},
      {"host_data", to_hex(source.host_data())},
      {"mr_config_id", to_hex(source.mr_config_id())},
      {"pcr8", to_hex(source.azure_pcr8())},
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

}  // namespace verbatim::initdata
