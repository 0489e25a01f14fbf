#include "policy/audit/guard_checks.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/escape.h"
#include "policy/audit/host_checks.h"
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
                   const guard::Settings& settings, std::vector<Finding>& findings)
      : data_(data), listed_(container), settings_(settings), findings_(findings) {}

  Container check() {
    Container container{listed_.name, listed_.image.name};
    for (const auto& expected : expected_variables(listed_, settings_.manifest)) {
      container.variables.push_back(check_variable(expected));
    }
    container.addable = check_patterns();
    for (const std::string& argument : listed_.process.arguments) {
      if (pin_of(argument, std::nullopt) != Pin::kAny) continue;
      note(kArgumentWildcard, quote_start(argument) + " stands for any text");
    }
    // The guest has its own pause image, and nothing is run beside its program.
    if (listed_.is_pause) return container;
    for (const Opening opening : {Opening::kImageTag, Opening::kSharedRootfs}) {
      if (!settings_.allows(opening)) continue;
      note(kImageUnchecked, fmt::format("the guard has --allow {}", name_of(opening)));
    }
    check_exec();
    return container;
  }

 private:
  void note(FindingType type, std::string detail, std::optional<std::string> variable = {}) {
    findings_.push_back(
        {&finding_kind(type), listed_.index, std::move(variable), std::move(detail)});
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
      if (pin == Pin::kAny) note(kEnvWildcard, quote_start(entry) + " is listed", name);
      if (is_trimmed(entry) && !settings_.refuses_trimmed) {
        note(kEnvEdgeWhitespace,
             fmt::format("{} arrives as {}", quote_start(entry), quote_start(as_trimmed(entry))),
             name);
      }
    }
    if (expected.approved.size() > 1) note(kEnvChoice, quote_start(name) + " has several", name);
    if (expected.is_optional) note(kEnvOptional, quote_start(name) + " is optional", name);
    if (expected.yields_to_service) {
      variable.pin = std::max(variable.pin, Pin::kShape);
      variable.patterns.push_back(services());
      note(kEnvChoice, "a Service's address may replace " + quote_start(name), name);
    }
    return variable;
  }

  std::string services() const {
    return "^(?:" + model::service_entries(guard::has_service_links(data_, settings_)) + ")$";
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
    if (found != entries.end()) note(type, allowed_by(*found, pattern));
  }

  std::vector<Addable> check_patterns() {
    model::Texts patterns = guard::added_variable_patterns(data_);
    patterns.insert(patterns.begin(), services());
    std::vector<Addable> addable;
    for (const std::string& text : patterns) {
      const Pattern pattern = {text, text};
      note_first(kEnvDangerousName, dangerous_entries(pattern), pattern);
      note_first(kPatternUnanchored, padded_examples(text, "LD_PRELOAD=/x.so "), pattern);
      for (std::string& entry :
           candidate_entries(text, regex::Form().anything().text("=").anything())) {
        if (is_listed(entry)) continue;
        addable.push_back({text, std::move(entry)});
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
        note(kExecCommand, shown(command) + " is listed");
    }
    if (!settings_.allows(Opening::kExecPatterns)) return;
    for (const std::string& pattern : defaults.exec_patterns) {
      note(kExecPattern, quote(pattern) + " is listed");
      for (const std::string& line : padded_examples(pattern, "sh -c id #")) {
        note(kPatternUnanchored, allowed_by(line, {pattern, pattern}));
        break;
      }
    }
  }

  const model::PolicyData& data_;
  const model::Container& listed_;
  const guard::Settings& settings_;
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
    if (opening == Opening::kLogs) add(kStreamRead, "the guard allows ReadStreamRequest");
    if (opening == Opening::kStreamWrite) add(kStreamWrite, "the guard allows WriteStreamRequest");
  }
  for (const model::Container& container : data.containers) {
    report.containers.push_back(
        GuardedContainer(data, container, settings, report.findings).check());
  }
}

}  // namespace verbatim::policy::audit
