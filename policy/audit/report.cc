#include "policy/audit/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/escape.h"
#include "base/utf8.h"
#include "policy/harden/versions.h"
#include "policy/listed_variables.h"
#include "policy/values.h"

namespace verbatim::policy::audit {
namespace {

constexpr size_t kNameWidth = 24;

std::string_view name_of(Allows allows) {
  constexpr std::array kNames = {"always", "never", "depends"};
  return kNames.at(static_cast<size_t>(allows));
}

std::string_view name_of(Hardening hardening) {
  constexpr std::array kNames = {"none", "exact", "refuse_trimmed", "strict"};
  return kNames.at(static_cast<size_t>(hardening));
}

void add_variable(const Variable& variable, std::vector<std::string>& lines) {
  std::string label = quote(variable.name);
  std::string_view pin = name_of(variable.pin);
  const auto add = [&](const std::string& text) {
    lines.push_back(fmt::format("  {:<{}} {:<7} {}", label, kNameWidth, pin, text));
    label.clear();
    pin = "";
  };
  for (const std::string& value : variable.values) {
    const std::string_view trimmed = utf8::trim(value);
    add(quote(value) + (trimmed == value ? "" : "; the stock agent delivers " + quote(trimmed)));
  }
  for (const std::string& pattern : variable.patterns) add("or by " + quote(pattern));
}

// Patterns are the policy's and not a container's, so one list serves all.
void add_addable(const Report& report, std::vector<std::string>& lines) {
  std::vector<std::string> listed;
  for (const Container& container : report.containers) {
    for (const auto& [pattern, example] : container.addable) {
      if (std::ranges::count(listed, pattern) > 0) continue;
      if (listed.empty()) lines.insert(lines.end(), {"", "the host may add"});
      listed.push_back(pattern);
      lines.push_back(fmt::format("  {}, by {}", quote(example), quote(pattern)));
    }
  }
}

// The containers with the same detail share a line.
void add_findings_of_kind(const Report& report, const FindingKind& kind,
                          std::vector<std::string>& lines) {
  std::vector<std::pair<std::string, std::string>> places_by_detail;
  std::map<std::string, size_t> position_of;
  std::set<std::string_view> remedies;
  for (const Finding& finding : report.findings) {
    if (finding.kind != &kind) continue;
    remedies.insert(finding.remedy());
    const std::string detail =
        finding.detail + (finding.waiver ? " (waived: " + printable(*finding.waiver) + ")" : "");
    const auto [known, is_new] = position_of.emplace(detail, places_by_detail.size());
    if (is_new) places_by_detail.emplace_back(detail, "");
    if (!finding.container) continue;
    std::string& places = places_by_detail[known->second].second;
    places += (places.empty() ? "in " : ", ") +
              quote_start(report.containers.at(*finding.container).name);
  }
  if (places_by_detail.empty()) return;
  lines.push_back(fmt::format("{:<6}  {}: {}", name_of(kind.severity), kind.id, kind.summary));
  for (const auto& [detail, places] : places_by_detail) {
    lines.push_back(fmt::format("          {}{}{}", places, places.empty() ? "" : ": ", detail));
  }
  for (const std::string_view remedy : remedies) {
    lines.push_back(fmt::format("          remedy: {}", remedy));
  }
}

Json variable_json(const Variable& variable) {
  Json::Array delivered;
  for (const std::string& value : variable.values) {
    delivered.emplace_back(as_trimmed(variable.name + "=" + value));
  }
  return Json::Object{{"name", variable.name},
                      {"pin", name_of(variable.pin)},
                      {"values", Json::Array(variable.values.begin(), variable.values.end())},
                      {"patterns", Json::Array(variable.patterns.begin(), variable.patterns.end())},
                      {"stock_agent_delivers", std::move(delivered)}};
}

Json container_json(const Container& container) {
  Json::Array variables;
  std::ranges::transform(container.variables, std::back_inserter(variables), variable_json);
  Json::Array addable;
  for (const auto& [pattern, example] : container.addable) {
    addable.emplace_back(Json::Object{{"pattern", pattern}, {"example", example}});
  }
  Json::Object runs;
  for (const Part& part : container.parts) {
    runs.emplace_back(part.name, Json::Object{{"pin", name_of(part.pin)}, {"value", part.value}});
  }
  return Json::Object{{"name", container.name},
                      {"image", container.image.empty() ? Json() : Json(container.image)},
                      {"runs", runs.empty() ? Json() : Json(std::move(runs))},
                      {"variables", std::move(variables)},
                      {"addable", std::move(addable)}};
}

Json finding_json(const Report& report, const Finding& finding) {
  const std::optional<size_t>& index = finding.container;
  return Json::Object{{"id", finding.kind->id},
                      {"severity", name_of(finding.kind->severity)},
                      {"summary", finding.kind->summary},
                      {"container", index ? Json(report.containers.at(*index).name) : Json()},
                      {"container_index", index ? Json(*index) : Json()},
                      {"variable", finding.variable ? Json(*finding.variable) : Json()},
                      {"detail", finding.detail},
                      {"subject", finding.subject},
                      {"remedy", finding.remedy()},
                      {"file", finding.file},
                      {"line", finding.line == 0 ? Json() : Json(finding.line)},
                      {"waived", finding.waiver ? Json(*finding.waiver) : Json()},
                      {"example", example_json(finding)}};
}

Json rules_json(const std::optional<RecognisedRules>& rules) {
  if (!rules) return {};
  return Json::Object{{"known", rules->name.has_value()},
                      {"name", rules->name ? Json(*rules->name) : Json()},
                      {"fingerprint", rules->fingerprint},
                      {"hardening", name_of(rules->hardening)}};
}

}  // namespace

std::string_view name_of(Pin pin) {
  constexpr std::array kNames = {"exact", "one_of", "shape", "any", "unknown"};
  return kNames.at(static_cast<size_t>(pin));
}

std::vector<std::string> lines_of(const Report& report) {
  std::vector<std::string> lines = {report.rules ? describe(*report.rules) : "no policy"};
  for (const Container& container : report.containers) {
    lines.emplace_back();
    lines.push_back("container " + quote(container.name) +
                    (container.image.empty() ? "" : ", listed with " + quote(container.image)));
    for (const Variable& variable : container.variables) add_variable(variable, lines);
  }
  add_addable(report, lines);
  lines.emplace_back();
  for (const FindingKind& kind : finding_kinds()) add_findings_of_kind(report, kind, lines);
  if (report.findings.empty()) lines.emplace_back("no findings");
  return lines;
}

void add_json(const Report& report, Json::Object& object) {
  Json::Array containers;
  std::ranges::transform(report.containers, std::back_inserter(containers), container_json);
  Json::Array findings;
  for (const Finding& finding : report.findings) findings.push_back(finding_json(report, finding));
  object.emplace_back("rules", rules_json(report.rules));
  object.emplace_back("containers", std::move(containers));
  object.emplace_back("findings", std::move(findings));
  Json::Object requests;
  for (const auto& [kind, allows] : report.requests) requests.emplace_back(kind, name_of(allows));
  object.emplace_back("requests", std::move(requests));
  object.emplace_back("undecided", Json::Array(report.undecided.begin(), report.undecided.end()));
  object.emplace_back("settings", Json::Array(report.settings.begin(), report.settings.end()));
}

Json example_json(const Finding& finding) {
  Json::Array requests;
  for (const Request& request : finding.example) {
    requests.emplace_back(Json::Object{{"kind", request.kind}, {"request", json_of(request.body)}});
  }
  return requests.empty() ? Json() : Json(std::move(requests));
}

}  // namespace verbatim::policy::audit
