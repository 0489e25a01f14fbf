#include "policy/audit/sarif.h"

#include <fmt/core.h>

#include <array>
#include <cctype>

#include "base/escape.h"
#include "policy/audit/report.h"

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

}  // namespace

SarifLog::SarifLog(std::string_view path) : uri_(path.starts_with('/') ? "file://" : "") {
  for (const char byte : path) {
    const auto code = static_cast<unsigned char>(byte);
    const bool is_plain =
        std::isalnum(code) != 0 || std::string_view("/._-").find(byte) != path.npos;
    uri_ += is_plain ? std::string(1, byte) : fmt::format("%{:02X}", code);
  }
}

void SarifLog::add(const Report& report, std::string_view workload, size_t line) {
  const Json location =
      object_with("physicalLocation", Object{{"artifactLocation", object_with("uri", uri_)},
                                             {"region", object_with("startLine", line)}});
  for (const Finding& finding : report.findings) {
    std::string place = workload.empty() ? "" : printable(workload) + ": ";
    if (finding.container) {
      place += fmt::format("container {}: ", quote(report.containers.at(*finding.container).name));
    }
    results_.emplace_back(Object{
        {"ruleId", finding.kind->id},
        {"level", level_of(finding.kind->severity)},
        {"message", message(fmt::format("{}{}: {}", place, finding.kind->summary, finding.detail))},
        {"locations", list_with(location)},
        {"properties", Object{{"severity", name_of(finding.kind->severity)},
                              {"example", example_json(finding)}}}});
  }
}

Json SarifLog::document(std::string_view tool_version) const {
  Json::Array rules;
  for (const FindingKind& kind : finding_kinds()) {
    rules.emplace_back(
        Object{{"id", kind.id},
               {"shortDescription", message(kind.summary)},
               {"defaultConfiguration", object_with("level", level_of(kind.severity))}});
  }
  const Object driver = {{"name", "verbatim"}, {"version", tool_version}, {"rules", rules}};
  const Object run = {{"tool", object_with("driver", driver)}, {"results", results_}};
  return Object{{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                {"version", "2.1.0"},
                {"runs", list_with(run)}};
}

}  // namespace verbatim::policy::audit
