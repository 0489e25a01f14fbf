#include "policy/audit/finding.h"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace verbatim::policy::audit {
namespace {

using enum Severity;

constexpr std::array<std::string_view, 4> kSeverityNames = {"info", "low", "medium", "high"};

// In the order of a report.
constexpr FindingKind kKinds[] = {
    {"policy_absent", kHigh, "there is no policy"},
    {"policy_not_enforced", kHigh, "the policy fails open"},
    {"policy_replaceable", kHigh, "the host can replace the policy"},
    {"policy_may_be_replaceable", kHigh, "the host may be able to replace the policy"},
    {"policy_not_for_kata", kHigh, "the policy is not Kata's"},
    {"policy_undecided", kHigh, "the policy cannot be judged"},
    {"rules_unknown", kHigh, "the rules are of no known release, so policy_data proves nothing"},
    {"container_unconfirmed", kHigh, "no request was found that creates the container"},
    {"image_unchecked", kHigh, "the rules never compare the image"},
    {"argument_wildcard", kHigh, "the host chooses an argument"},
    {"arguments_swappable", kHigh, "the host can run another container's arguments"},
    {"env_dangerous_name", kHigh,
     "the host can add a variable that loads code or redirects traffic"},
    {"env_pattern_override", kHigh, "a pattern lets the host override a listed variable"},
    {"pattern_unanchored", kHigh, "a pattern admits text around what it names"},
    {"exec_env_unchecked", kHigh, "the host chooses the environment of an exec"},
    {"stream_write", kHigh, "the host can write to a process's input"},
    {"decoder_difference", kMedium, "decoders read the same bytes differently"},
    {"exec_pattern", kMedium, "the host can run commands that match a pattern"},
    {"exec_command", kMedium, "the host can run a listed command"},
    {"exec_unconfirmed", kMedium, "no request was found that runs a listed command"},
    {"stream_read", kMedium, "the host can read a process's output"},
    {"env_edge_whitespace", kMedium, "the stock agent delivers other bytes than the approved ones"},
    {"env_blank_name", kMedium, "a name of only whitespace makes the stock agent's child panic"},
    {"env_optional", kMedium, "the host can leave out listed variables"},
    {"env_choice", kMedium, "the host picks one of a variable's listed values"},
    {"env_wildcard", kMedium, "a placeholder stands for any text"},
    {"env_fixed_text_unchecked", kMedium, "the text around a placeholder is not checked"},
    {"env_pod_name_loose", kMedium, "a variable for the pod's name takes other text"},
    {"env_namespace_free", kLow, "a variable for the namespace takes any text"},
    {"env_address_loose", kLow, "a variable for an address takes text that is none"},
    {"env_placeholder_literal", kLow, "a placeholder's own text passes as the value"},
    {"env_repeatable", kLow, "the host can repeat a variable"},
    {"env_addable", kLow, "the host can add variables that match a pattern"},
    {"pod_name_loose", kLow, "the host can give the pod another name"},
    {"mounts_optional", kLow, "the host can leave out mounts"},
    {"container_repeatable", kLow, "the host can start a container twice"},
    {"env_reorderable", kInfo, "the host chooses the order of the variables"},
};

}  // namespace

std::string_view name_of(Severity severity) {
  return kSeverityNames.at(static_cast<size_t>(severity));
}

std::optional<Severity> severity_named(std::string_view name) {
  for (const Severity severity : {kInfo, kLow, kMedium, kHigh}) {
    if (name_of(severity) == name) return severity;
  }
  return std::nullopt;
}

std::span<const FindingKind> finding_kinds() { return kKinds; }

const FindingKind& finding_kind(std::string_view id) {
  const FindingKind* kind = std::ranges::find(kKinds, id, &FindingKind::id);
  if (kind == std::end(kKinds)) throw std::logic_error("no such finding: " + std::string(id));
  return *kind;
}

}  // namespace verbatim::policy::audit
