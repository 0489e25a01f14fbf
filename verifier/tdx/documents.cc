#include "verifier/tdx/documents.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <tuple>

#include "base/digest.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/hex.h"
#include "base/json.h"
#include "base/text.h"
#include "base/utf8.h"
#include "verifier/evidence_text.h"
#include "verifier/json_member.h"

namespace verbatim::verifier::tdx {
namespace {

constexpr std::array kStatusNames = {"UpToDate",
                                     "SWHardeningNeeded",
                                     "ConfigurationNeeded",
                                     "ConfigurationAndSWHardeningNeeded",
                                     "TDRelaunchAdvised",
                                     "TDRelaunchAdvisedConfigurationNeeded",
                                     "OutOfDate",
                                     "OutOfDateConfigurationNeeded",
                                     "Revoked",
                                     "NoMatch"};

// Reads a member, and names it in any error.
uint64_t number_at(const Json& object, std::string_view key) {
  return member(object, key, [](const Json& value) { return value.unsigned_integer(); });
}

Time time_at(const Json& object, std::string_view key) {
  return member(object, key, [](const Json& value) { return parse_time(value.string()); });
}

std::string bytes_at(const Json& object, std::string_view key, size_t size) {
  return member(object, key, [&](const Json& value) {
    std::string bytes = from_hex(value.string());
    if (bytes.size() == size) return bytes;
    throw BadInput("collateral_format", fmt::format("has {} bytes, not {}", bytes.size(), size));
  });
}

MaskedBytes masked_at(const Json& object, const std::string& key, size_t size) {
  return {bytes_at(object, key, size), bytes_at(object, key + "Mask", size)};
}

void require_number(const Json& object, std::string_view key, uint64_t known) {
  if (number_at(object, key) == known) return;
  throw BadInput("collateral_version", fmt::format("{} is {}, and only {} is supported", quote(key),
                                                   number_at(object, key), known));
}

std::string read_svns(const Json& components) {
  std::string svns;
  for (const Json& component : components.array()) {
    const uint64_t svn = number_at(component, "svn");
    if (svn > UINT8_MAX) throw BadInput("collateral_format", "an SVN is above 255");
    svns += static_cast<char>(svn);
  }
  if (svns.size() != 16) throw BadInput("collateral_format", "there are not 16 components");
  return svns;
}

enum class LevelsOf { kPlatform, kSoftware };

Level read_level(const Json& json, LevelsOf owner) {
  const Json& tcb = json.at("tcb");
  Level level = {.svn = number_at(tcb, owner == LevelsOf::kPlatform ? "pcesvn" : "isvsvn"),
                 .status = parse_status(json.at("tcbStatus").string())};
  if (owner == LevelsOf::kPlatform) {
    level.sgx_svns = member(tcb, "sgxtcbcomponents", read_svns);
    level.tdx_svns = member(tcb, "tdxtcbcomponents", read_svns);
  }
  if (const Json* advisories = json.find("advisoryIDs")) {
    for (const Json& id : advisories->array()) level.advisories.push_back(id.string());
  }
  return level;
}

std::vector<Level> levels_at(const Json& object, LevelsOf owner) {
  std::vector<Level> levels = member(object, "tcbLevels", [&](const Json& list) {
    std::vector<Level> read;
    for (const Json& level : list.array()) read.push_back(read_level(level, owner));
    return read;
  });
  // As in Intel's library, the order in the file does not count.
  std::sort(levels.begin(), levels.end(), [](const Level& a, const Level& b) {
    return std::tie(a.sgx_svns, a.svn, a.tdx_svns, a.status) >
           std::tie(b.sgx_svns, b.svn, b.tdx_svns, b.status);
  });
  return levels;
}

Identity read_module(const Json& json) {
  return {bytes_at(json, "mrsigner", 48), masked_at(json, "attributes", 8)};
}

std::map<uint8_t, Identity> read_modules(const Json& list) {
  std::map<uint8_t, Identity> modules;
  for (const Json& json : list.array()) {
    const std::string& id = json.at("id").string();
    if (id.size() != 6 || !id.starts_with("TDX_")) continue;  // "TDX_01" is major version 1.
    Identity& module = modules[static_cast<uint8_t>(from_hex("0x" + id.substr(4)).at(0))];
    module = read_module(json);
    module.levels = levels_at(json, LevelsOf::kSoftware);
  }
  return modules;
}

// Opens {"<key>": {...}, "signature": "<hex>"}, if the file starts so and the body has this id.
std::optional<Json> open_envelope(std::string_view file, std::string_view key, std::string_view id,
                                  SignedDocument& document) {
  const std::string text = json_text_of(file).value_or("");
  if (text.find(quote(key)) == text.npos) return std::nullopt;
  const Json envelope = Json::parse(text);
  const Json* unsliced = envelope.find(key);
  if (unsliced == nullptr || !unsliced->is_object() || envelope.object().size() != 2) {
    return std::nullopt;
  }
  document.signature = bytes_at(envelope, "signature", 64);
  // The two keys and the signature hold no brace, so the second and the last but one are the
  // body's.
  const size_t start = text.find('{', text.find('{') + 1);
  const size_t end = text.rfind('}', text.rfind('}') - 1) + 1;
  document.signed_bytes = text.substr(start, end - start);
  document.fingerprint = digest(HashAlgorithm::kSha256, document.signature + document.signed_bytes);

  Json body = Json::parse(document.signed_bytes);
  if (body.find("id") == nullptr || body.at("id").string() != id) return std::nullopt;
  document.validity = {time_at(body, "issueDate"), time_at(body, "nextUpdate")};
  document.evaluation_data_number = number_at(body, "tcbEvaluationDataNumber");
  return body;
}

}  // namespace

std::string_view name_of(Status status) { return kStatusNames.at(static_cast<size_t>(status)); }

Status parse_status(std::string_view name) {
  const auto* const found = std::find(kStatusNames.begin(), kStatusNames.end(), name);
  if (found != kStatusNames.end()) return static_cast<Status>(found - kStatusNames.begin());
  throw BadInput("tcb_status", quote_start(name) + " is not one of Intel's TCB statuses");
}

bool MaskedBytes::matches(std::string_view bytes) const {
  std::string masked(bytes);
  for (size_t i = 0; i < masked.size(); ++i) masked[i] = static_cast<char>(masked[i] & mask.at(i));
  return masked == value;
}

std::shared_ptr<const TcbInfo> parse_tcb_info(std::string_view file) {
  auto info = std::make_shared<TcbInfo>();
  const std::optional<Json> body = open_envelope(file, "tcbInfo", "TDX", *info);
  if (!body) return nullptr;
  require_number(*body, "version", 3);
  require_number(*body, "tcbType", 0);  // Another type would compare SVNs in another way.
  info->fmspc = bytes_at(*body, "fmspc", 6);
  info->pce_id = bytes_at(*body, "pceId", 2);
  info->first_module = member(*body, "tdxModule", read_module);
  if (body->find("tdxModuleIdentities") != nullptr) {
    info->modules = member(*body, "tdxModuleIdentities", read_modules);
  }
  info->levels = levels_at(*body, LevelsOf::kPlatform);
  return info;
}

std::shared_ptr<const QeIdentity> parse_qe_identity(std::string_view file) {
  auto identity = std::make_shared<QeIdentity>();
  const std::optional<Json> body = open_envelope(file, "enclaveIdentity", "TD_QE", *identity);
  if (!body) return nullptr;
  require_number(*body, "version", 2);
  identity->enclave = {bytes_at(*body, "mrsigner", 32), masked_at(*body, "attributes", 16),
                       levels_at(*body, LevelsOf::kSoftware)};
  identity->miscselect = masked_at(*body, "miscselect", 4);
  identity->isv_prod_id = number_at(*body, "isvprodid");
  return identity;
}

}  // namespace verbatim::verifier::tdx
