#include "policy/audit/sarif.h"

#include <fmt/core.h>

#include <array>
#include <cctype>

#include "base/digest.h"
#include "base/escape.h"
#include "base/hex.h"
#include "policy/audit/baseline.h"
#include "policy/audit/report.h"
#include "policy/finding_types.h"

namespace verbatim::policy::audit {
namespace {

using Object = Json::Object;

Json list_with(const Json& item) { return Json::Array(1, item); }
Json object_with(std::string key, Json value) { return Object{{std::move(key), std::move(value)}}; }

std::string_view level_of(Severity severity) {
  constexpr std::array kLevels = {"note", "note", "warning", "error"};
  return kLevels.at(static_cast<size_t>(severity));
}

// In a message, brackets would make a link, and braces a placeholder.
Json message(std::string_view plain) {
  std::string text;
  for (const char byte : plain) {
    if (byte == '[' || byte == ']' || byte == '\\') text += '\\';
    if (byte == '{' || byte == '}') text += byte;
    text += byte;
  }
  return object_with("text", text);
}

std::string fingerprint(const FindingKey& key) {
  return to_hex(digest(HashAlgorithm::kSha256, Json(Json::Array(key.begin(), key.end())).dump()));
}

}  // namespace

SarifLog::SarifLog(std::string_view path) { set_file(path); }

void SarifLog::set_file(std::string_view path) {
  uri_ = path.starts_with('/') ? "file://" : "";
  for (const char byte : path) {
    const auto code = static_cast<unsigned char>(byte);
    const bool is_plain =
        std::isalnum(code) != 0 || std::string_view("/._-").find(byte) != path.npos;
    uri_ += is_plain ? std::string(1, byte) : fmt::format("%{:02X}", code);
  }
}

void SarifLog::add(const Report& report, std::string_view workload, size_t line) {
  add(report, workload, [&](const Finding&) { return line; });
}

void SarifLog::add(const Report& report, std::string_view workload,
                   const std::function<size_t(const Finding&)>& line_of) {
  for (const Finding& finding : report.findings) {
    const Json location = object_with(
        "physicalLocation", Object{{"artifactLocation", object_with("uri", uri_)},
                                   {"region", object_with("startLine", line_of(finding))}});
    std::string place = workload.empty() ? "" : printable(workload) + ": ";
    if (finding.container) {
      place += fmt::format("container {}: ", quote(report.containers.at(*finding.container).name));
    }
    Object result = {
        {"ruleId", finding.kind->id},
        {"ruleIndex", static_cast<size_t>(finding.type())},
        {"level", level_of(finding.kind->severity)},
        {"message", message(fmt::format("{}{}: {}. Remedy: {}.", place, finding.kind->summary,
                                        finding.detail, finding.remedy()))},
        {"locations", list_with(location)},
        {"partialFingerprints",
         object_with("verbatimFinding/v1", fingerprint(key_of(report, finding, workload)))},
        {"properties", Object{{"severity", name_of(finding.kind->severity)},
                              {"example", example_json(finding)}}}};
    if (finding.waiver) {
      result.emplace_back("suppressions", list_with(Object{{"kind", "external"},
                                                           {"justification", *finding.waiver}}));
    }
    results_.emplace_back(std::move(result));
  }
}

Json SarifLog::document(std::string_view tool_version) const {
  Json::Array rules;
  for (const FindingKind& kind : finding_kinds()) {
    const FindingType type = finding_type_with_id(kind.id);
    const std::string help = fmt::format(
        "{} Remedy: {}{}.", description_of(type),
        is_closed_by_guard(type) ? "run `verbatim harden --strict` on genpolicy's policy, or else "
                                 : "",
        remedy_of(type));
    rules.emplace_back(
        Object{{"id", kind.id},
               {"shortDescription", message(kind.summary)},
               {"fullDescription", message(description_of(type))},
               {"help", message(help)},
               {"defaultConfiguration", object_with("level", level_of(kind.severity))}});
  }
  const Object driver = {{"name", "verbatim"}, {"version", tool_version}, {"rules", rules}};
  const Object run = {{"tool", object_with("driver", driver)}, {"results", results_}};
  return Object{{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                {"version", "2.1.0"},
                {"runs", list_with(run)}};
}

}  // namespace verbatim::policy::audit
