#include "policy/audit/context.h"

#include <algorithm>

#include "policy/finding_types.h"
#include "policy/model/policy_data.h"
#include "policy/values.h"

namespace verbatim::policy::audit {
namespace {

using rego::Value;

// That of its last definition, since a default comes first.
size_t line_of_rule(const rego::Outline& outline, std::string_view name) {
  size_t line = 0;
  for (const rego::ast::Rule& rule : outline.module().rules) {
    if (rule.head.name == name) line = rule.head.where.line;
  }
  return line;
}

size_t line_of_container(const rego::Outline& outline, const Value& listed,
                         const Finding& finding) {
  std::vector<Value> path = {Value::string(kPolicyData), Value::string("containers"),
                             Value::count(*finding.container)};
  if (finding.variable) {
    Value entries = listed;
    for (const std::string_view key : model::kEnvironmentPath) {
      path.push_back(Value::string(key));
      entries = Value(entries[key]);
    }
    const auto found =
        std::ranges::find(entries.values(), *finding.variable,
                          [](const Value& entry) { return variable_name(text_of(entry)); });
    path.push_back(Value::count(static_cast<size_t>(found - entries.values().begin())));
  }
  return outline.line_of(path);
}

}  // namespace

void add_gains_of_exec(Report& report) {
  const auto has = [&](FindingType type) {
    return std::ranges::count(report.findings, type, &Finding::type) > 0;
  };
  const bool reads = has(FindingType::kStreamRead);
  const bool writes = has(FindingType::kStreamWrite);
  const std::string_view gain = reads && writes ? "; the host writes its input and reads its output"
                                : reads         ? "; the host reads its output"
                                : writes        ? "; the host writes its input, but sees no output"
                                                : "; the host sees its exit code, but no output";
  for (Finding& finding : report.findings) {
    if (effect_of(finding.type()) == Effect::kAllowsExec) finding.detail += gain;
  }
}

void add_lines(const rego::Outline& outline, Report& report) {
  const Value containers = policy_data_of(outline.policy())["containers"];
  for (Finding& finding : report.findings) {
    if (finding.container && containers.is(Value::Type::kArray)) {
      finding.line = line_of_container(outline, containers.values()[*finding.container], finding);
    } else if (finding.type() == FindingType::kPolicyNotEnforced) {
      finding.line = line_of_rule(outline, kAllowFailures);
    } else if (!finding.example.empty()) {
      finding.line = line_of_rule(outline, finding.example.back().kind);
    }
  }
}

void recommend_guard(Report& report) {
  for (Finding& finding : report.findings) {
    if (is_closed_by_guard(finding.type())) finding.own_remedy = "run `verbatim harden --strict`";
  }
}

}  // namespace verbatim::policy::audit
