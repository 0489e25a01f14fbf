#include "policy/audit/guard_checks.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/escape.h"
#include "policy/audit/host_checks.h"
#include "policy/audit/hostile_values.h"
#include "policy/guard/facts.h"
#include "policy/model/environment.h"
#include "policy/values.h"

namespace verbatim::policy::audit {
namespace {

using enum FindingType;
using guard::Opening;

class GuardedContainer {
 public:
  GuardedContainer(const model::PolicyData& data, const model::Container& container,
                   const guard::Settings& settings, std::span<const PatternEntries> patterns,
                   std::vector<Finding>& findings)
      : data_(data),
        listed_(container),
        settings_(settings),
        patterns_(patterns),
        findings_(findings) {}

  Container check() {
    Container container{listed_.name, listed_.image.name};
    for (const auto& expected : expected_variables(listed_, settings_.manifest)) {
      container.variables.push_back(check_variable(expected));
    }
    container.addable = check_patterns();
    for (const std::string& argument : listed_.process.arguments) {
      check_argument(argument);
    }
    // The guest has its own pause image, and nothing is run beside its program.
    if (listed_.is_pause) return container;
    for (const Opening opening : {Opening::kImageTag, Opening::kSharedRootfs}) {
      if (!settings_.allows(opening)) continue;
      note(kImageUnchecked, fmt::format("the guard has --allow {}", name_of(opening)),
           {.subject = std::string(name_of(opening))});
    }
    if (settings_.allows(Opening::kGroups)) note(kUserUnchecked, "the guard has --allow groups");
    check_exec();
    return container;
  }

 private:
  void note(FindingType type, std::string detail, About about = {}) {
    findings_.push_back({&finding_kind(type),
                         listed_.index,
                         std::move(about.variable),
                         std::move(detail),
                         {},
                         std::move(about.subject)});
  }

  void check_argument(const std::string& argument) {
    const Pin pin = pin_of(argument, std::nullopt);
    if (pin == Pin::kAny) {
      note(kArgumentWildcard, quote_start(argument) + " stands for any text",
           {.subject = argument});
    } else if (pin == Pin::kShape && !is_fixed(argument)) {
      note(kArgumentShaped, quote_start(argument) + " is listed", {.subject = argument});
    }
  }

  // Whether all that is filled in is pinned elsewhere: a pod's own name, or a plain variable.
  bool is_fixed(std::string_view argument) const {
    using Kind = model::ValuePart::Kind;
    return std::ranges::all_of(
        model::parts_of(argument, listed_, std::nullopt), [&](const auto& part) {
          if (part.kind == Kind::kText) return true;
          if (part.text == kNamespacePlaceholder) return !listed_.pod_namespace.empty();
          if (part.text == kPodNamePlaceholder) {
            return !listed_.pod_name.empty() &&
                   listed_.pod_name.find_first_of("[(") == std::string::npos;
          }
          return std::ranges::any_of(
              listed_.process.variables, [&](const ListedVariable& variable) {
                return variable.name == part.text && variable.entries.size() == 1 &&
                       variable.entries[0].find("$(") == std::string::npos;
              });
        });
  }

  Pin pin_of(std::string_view value, std::optional<std::string_view> name) const {
    Pin pin = Pin::kExact;
    for (const model::ValuePart& part : model::parts_of(value, listed_, name)) {
      if (part.kind == model::ValuePart::Kind::kText) continue;
      pin = std::max(pin, model::is_free(part, listed_) ? Pin::kAny : Pin::kShape);
    }
    return pin;
  }

  Variable check_variable(const model::ExpectedVariable& expected) {
    const std::string& name = expected.name;
    Variable variable = {name, expected.approved.size() > 1 ? Pin::kOneOf : Pin::kExact};
    for (const std::string& entry : expected.approved) {
      variable.values.emplace_back(variable_value(entry));
      const Pin pin = pin_of(variable_value(entry), name);
      variable.pin = std::max(variable.pin, pin);
      if (pin == Pin::kAny) {
        note(is_dangerous_name(name) ? kEnvDangerousName : kEnvWildcard,
             quote_start(entry) + " is listed", {name});
      }
      if (is_trimmed(entry) && !settings_.refuses_trimmed) {
        note(kEnvEdgeWhitespace,
             fmt::format("{} arrives as {}", quote_start(entry), quote_start(as_trimmed(entry))),
             {name});
      }
    }
    if (expected.approved.size() > 1) note(kEnvChoice, quote_start(name) + " has several", {name});
    if (expected.is_optional) note(kEnvOptional, quote_start(name) + " is optional", {name});
    if (expected.yields_to_service) {
      variable.pin = std::max(variable.pin, Pin::kShape);
      variable.patterns.push_back(patterns_.front().pattern.listed);
      note(kEnvChoice, "a Service's address may replace " + quote_start(name), {name});
    }
    return variable;
  }

  bool is_listed(std::string_view entry) const {
    return std::ranges::count(listed_.process.variables, variable_name(entry),
                              &ListedVariable::name) > 0;
  }

  // Notes the first of `entries` whose name is not listed.
  void note_first(FindingType type, const std::vector<std::string>& entries,
                  const Pattern& pattern) {
    const auto found = std::ranges::find_if(entries, [&](const std::string& entry) {
      return !is_listed(entry) && entry.find('=') != entry.npos && matches(pattern.expanded, entry);
    });
    if (found != entries.end())
      note(type, allowed_by(*found, pattern), {.subject = pattern.listed});
  }

  std::vector<Addable> check_patterns() {
    std::vector<Addable> addable;
    for (const auto& [pattern, padded, dangerous, plain] : patterns_) {
      note_first(kEnvDangerousName, dangerous, pattern);
      note_first(kPatternUnanchored, padded, pattern);
      for (const std::string& entry : plain) {
        if (is_listed(entry)) continue;
        addable.push_back({pattern.listed, entry});
        break;
      }
    }
    if (!addable.empty()) note(kEnvAddable, quote_start(addable[0].example) + " is allowed");
    return addable;
  }

  void check_exec() {
    const model::RequestDefaults& defaults = data_.request_defaults;
    for (const auto* commands : {&defaults.exec_commands, &listed_.exec_commands}) {
      for (const model::Texts& command : *commands)
        note(kExecCommand, shown(command) + " is listed", {.subject = subject_of(command)});
    }
    if (!settings_.allows(Opening::kExecPatterns)) return;
    for (const std::string& pattern : defaults.exec_patterns) {
      note(kExecPattern, quote(pattern) + " is listed", {.subject = pattern});
      for (const model::Texts& any : any_commands()) {
        if (!matches(pattern, fmt::format("{}", fmt::join(any, " ")))) continue;
        note(kExecAny, fmt::format("{} matches {}", shown(any), quote(pattern)));
        break;
      }
      for (const std::string& line : padded_examples(pattern, "sh -c id #")) {
        note(kPatternUnanchored, allowed_by(line, {pattern, pattern}), {.subject = pattern});
        break;
      }
    }
  }

  const model::PolicyData& data_;
  const model::Container& listed_;
  const guard::Settings& settings_;
  std::span<const PatternEntries> patterns_;  // That for Services comes first.
  std::vector<Finding>& findings_;
};

}  // namespace

void check_guard(const model::PolicyData& data, const guard::Settings& settings, Report& report) {
  for (const auto& [opening, name, meaning] : guard::openings()) {
    if (!settings.allows(opening)) continue;
    const auto add = [&](FindingType type, std::string detail) {
      report.findings.push_back({&finding_kind(type), {}, {}, std::move(detail)});
    };
    add(kGuardOpened, fmt::format("--allow {}: {}", name, meaning));
    report.findings.back().subject = name;
    if (opening == Opening::kLogs) add(kStreamRead, "the guard allows ReadStreamRequest");
    if (opening == Opening::kStreamWrite) add(kStreamWrite, "the guard allows WriteStreamRequest");
  }
  model::Texts texts = guard::added_variable_patterns(data);
  texts.insert(texts.begin(),
               "^(?:" + model::service_entries(guard::has_service_links(data, settings)) + ")$");
  std::vector<PatternEntries> patterns;
  for (const std::string& text : texts) patterns.emplace_back(Pattern{text, text});
  for (const model::Container& container : data.containers) {
    report.containers.push_back(
        GuardedContainer(data, container, settings, patterns, report.findings).check());
  }
}

}  // namespace verbatim::policy::audit
