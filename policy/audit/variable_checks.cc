// An example shows what the host can do under any rules. That it can do no more follows only from
// known ones: they admit a name through its listed entries or through a pattern, and in no other
// way.

#include <fmt/core.h>

#include <algorithm>

#include "base/escape.h"
#include "base/utf8.h"
#include "policy/audit/honest_request.h"
#include "policy/audit/host_checks.h"
#include "policy/model/environment.h"
#include "policy/values.h"

namespace verbatim::policy::audit {
namespace {

using enum FindingType;
constexpr std::string_view kAnyText = "any text; ../x";

// The entries that give the process this name, once the agent has trimmed them.
regex::Form entries_named(std::string_view name) {
  static const std::u32string kWhiteSpace = [] {
    std::u32string all;
    for (char32_t code = 0; code <= 0x3000; ++code) {
      if (utf8::is_white_space(code)) all += code;
    }
    return all;
  }();
  regex::Form form;
  form.any_of(kWhiteSpace).text(utf8::trim(name)).any_of(kWhiteSpace).text("=").anything();
  return form;
}

class VariableCheck {
 public:
  VariableCheck(SimulatedHost& host, const ListedVariable& listed)
      : host_(host), listed_(listed), variable_{listed.name, Pin::kExact} {}

  Variable take() { return std::move(variable_); }

  void check_listed() {
    for (const std::string& entry : listed_.entries) {
      const std::string_view value = variable_value(entry);
      const std::string honest = filled_in(value, host_.create());
      const bool is_replaced = &entry != &listed_.entries.back();
      if (is_replaced && !claim(kEnvChoice, honest) && !admits(value)) continue;
      variable_.values.emplace_back(value);
      if (is_replaced) loosen(Pin::kOneOf);
      if (has_placeholder(value)) check_placeholders(value);
      check_delivery(entry);
    }
  }

  void check_pattern(const Pattern& pattern, std::vector<std::string> entries) {
    const bool may_be_more = entries.size() >= kExamples;
    std::erase_if(entries, [&](const std::string& entry) {
      return std::ranges::count(listed_.entries, entry) > 0;
    });
    if (entries.empty() && !may_be_more) return;
    variable_.patterns.push_back(pattern.listed);
    loosen(admits(kAnyText) ? Pin::kAny : Pin::kShape);
    // Where a placeholder stands for the whole value, the host chooses it anyway.
    const std::vector<Piece> pieces = pieces_of(variable_value(listed_.entries.back()));
    if (pieces.size() == 1 && pieces[0].placeholder != nullptr) return;
    for (const std::string& entry : entries) {
      if (host_.claim(kEnvPatternOverride, allowed_by(entry, pattern), host_.with_entry(entry),
                      {listed_.name, pattern.listed})) {
        break;
      }
    }
  }

 private:
  void loosen(Pin pin) { variable_.pin = std::max(variable_.pin, pin); }

  std::string entry_with(std::string_view value) const {
    return fmt::format("{}={}", listed_.name, value);
  }

  bool admits(std::string_view value) const {
    return host_.admits(host_.with_entry(entry_with(value)));
  }

  bool claim(FindingType type, std::string_view value) {
    return host_.claim(type, quote_start(entry_with(value)) + " is allowed",
                       host_.with_entry(entry_with(value)), {listed_.name});
  }

  void check_delivery(const std::string& entry) {
    if (!listed_.name.empty() && utf8::trim(listed_.name).empty()) {
      host_.note(kEnvBlankName, quote_start(entry) + " is listed", {listed_.name});
    } else if (is_trimmed(entry)) {
      host_.note(
          kEnvEdgeWhitespace,
          fmt::format("{} arrives as {}", quote_start(entry), quote_start(as_trimmed(entry))),
          {listed_.name});
    }
  }

  // Where the policy leaves the pod's name or namespace open, the first request sets it.
  void check_annotation(FindingType type, std::string_view key, std::string_view value) {
    const rego::Value create = host_.in_pod_with(key, kAnyText);
    const std::string entry = entry_with(filled_in(value, create));
    if (host_.claim(type, quote_start(entry) + " is allowed", host_.with_entry(entry, create),
                    {listed_.name})) {
      loosen(Pin::kAny);
    }
  }

  void check_placeholders(std::string_view value) {
    loosen(Pin::kShape);
    const std::vector<Piece> pieces = pieces_of(value);
    if (claim(pieces.size() > 1 ? kEnvFixedTextUnchecked : kEnvWildcard, kAnyText)) {
      if (is_dangerous_name(listed_.name)) claim(kEnvDangerousName, kAnyText);
      return loosen(Pin::kAny);
    }
    claim(kEnvPlaceholderLiteral, value);
    if (value.find(kPodNamePlaceholder) != value.npos) {
      check_annotation(kEnvPodNameLoose, kPodName, value);
      claim(kEnvPodNameLoose, fmt::format("../{}; x", filled_in(value, host_.create())));
    }
    if (value.find(kNamespacePlaceholder) != value.npos) {
      check_annotation(kEnvNamespaceFree, kPodNamespace, value);
    }
    if (value == "$(pod-ip)" || value == "$(host-ip)") claim(kEnvAddressLoose, "1e2.0.0.1");
  }

  SimulatedHost& host_;
  const ListedVariable& listed_;
  Variable variable_;
};

}  // namespace

const EntriesByName::Matches& EntriesByName::of(const std::string& name) {
  const auto [known, is_new] = known_.try_emplace(name);
  if (!is_new) return known->second;
  const regex::Form form = entries_named(name);
  for (const Pattern& pattern : patterns_) {
    known->second.emplace_back(&pattern, candidate_entries(pattern.expanded, form));
  }
  return known->second;
}

Variable check_variable(SimulatedHost& host, const ListedVariable& listed, EntriesByName& entries,
                        const RecognisedRules& rules) {
  VariableCheck check(host, listed);
  check.check_listed();
  // Hardened rules admit a listed name through no pattern, unless a Service is known to set it.
  const bool is_stock = rules.hardening == Hardening::kNone;
  const auto is_admitted = [&](const std::string& entry) {
    return std::ranges::count(listed.entries, entry) == 0 && host.admits(host.with_entry(entry));
  };
  if (is_stock || model::is_service_variable(listed.name)) {
    for (const auto& [pattern, matching] : entries.of(listed.name)) {
      if (is_stock || std::ranges::any_of(matching, is_admitted))
        check.check_pattern(*pattern, matching);
    }
  }
  Variable variable = check.take();
  if (!rules.name || !host.has_request()) variable.pin = Pin::kUnknown;
  return variable;
}

}  // namespace verbatim::policy::audit
