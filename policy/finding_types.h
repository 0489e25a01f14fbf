#pragma once

#include <cstdint>
#include <string_view>

namespace verbatim::policy {

// What a finding means to those who build on the audit.
enum class Effect {
  kVoidsPolicy,    // The host is shown to get around the whole policy.
  kMayVoidPolicy,  // That cannot be ruled out.
  kUnconfirmed,    // No allowed request was found, so nothing is known of what else would pass.
  kAllowsExec,     // Its example ends with an exec that the policy allows.
  kOther,
};

// Every kind of finding, in the order of a report: its type, its id (stable, for programs), its
// severity, its effect and its summary. Those of find_loopholes() are also `verify`'s warnings.
// clang-format off
#define VERBATIM_FINDING_TYPES(ROW) \
  ROW(kPolicyAbsent, "policy_absent", kHigh, kMayVoidPolicy, \
      "there is no policy") \
  ROW(kPolicyNotEnforced, "policy_not_enforced", kHigh, kVoidsPolicy, \
      "the policy fails open") \
  ROW(kPolicyReplaceable, "policy_replaceable", kHigh, kVoidsPolicy, \
      "the host can replace the policy") \
  ROW(kPolicyMayBeReplaceable, "policy_may_be_replaceable", kHigh, kMayVoidPolicy, \
      "the host may be able to replace the policy") \
  ROW(kPolicyNotForKata, "policy_not_for_kata", kHigh, kMayVoidPolicy, \
      "the policy is not Kata's") \
  ROW(kPolicyUndecided, "policy_undecided", kHigh, kMayVoidPolicy, \
      "the policy cannot be judged") \
  ROW(kRulesUnknown, "rules_unknown", kHigh, kOther, \
      "the rules are of no known release, so policy_data proves nothing") \
  ROW(kContainerUnconfirmed, "container_unconfirmed", kHigh, kUnconfirmed, \
      "no request was found that creates the container") \
  ROW(kImageUnchecked, "image_unchecked", kHigh, kOther, \
      "the rules never compare the image") \
  ROW(kArgumentWildcard, "argument_wildcard", kHigh, kOther, \
      "the host chooses an argument") \
  ROW(kArgumentsSwappable, "arguments_swappable", kHigh, kOther, \
      "the host can run another container's arguments") \
  ROW(kEnvDangerousName, "env_dangerous_name", kHigh, kOther, \
      "the host can add a variable that loads code or redirects traffic") \
  ROW(kEnvPatternOverride, "env_pattern_override", kHigh, kOther, \
      "a pattern lets the host override a listed variable") \
  ROW(kPatternUnanchored, "pattern_unanchored", kHigh, kOther, \
      "a pattern admits text around what it names") \
  ROW(kExecEnvUnchecked, "exec_env_unchecked", kHigh, kOther, \
      "the host chooses the environment of an exec") \
  ROW(kStreamWrite, "stream_write", kHigh, kOther, \
      "the host can write to a process's input") \
  ROW(kDecoderDifference, "decoder_difference", kMedium, kOther, \
      "decoders read the same bytes differently") \
  ROW(kGuardOpened, "guard_opened", kMedium, kOther, \
      "the guard was told to allow something") \
  ROW(kExecPattern, "exec_pattern", kMedium, kAllowsExec, \
      "the host can run commands that match a pattern") \
  ROW(kExecCommand, "exec_command", kMedium, kAllowsExec, \
      "the host can run a listed command") \
  ROW(kExecUnconfirmed, "exec_unconfirmed", kMedium, kUnconfirmed, \
      "no request was found that runs a listed command") \
  ROW(kStreamRead, "stream_read", kMedium, kOther, \
      "the host can read a process's output") \
  ROW(kEnvEdgeWhitespace, "env_edge_whitespace", kMedium, kOther, \
      "the stock agent delivers other bytes than the approved ones") \
  ROW(kEnvBlankName, "env_blank_name", kMedium, kOther, \
      "a name of only whitespace makes the stock agent's child panic") \
  ROW(kEnvOptional, "env_optional", kMedium, kOther, \
      "the host can leave out listed variables") \
  ROW(kEnvChoice, "env_choice", kMedium, kOther, \
      "the host picks one of a variable's listed values") \
  ROW(kEnvWildcard, "env_wildcard", kMedium, kOther, \
      "a placeholder stands for any text") \
  ROW(kEnvFixedTextUnchecked, "env_fixed_text_unchecked", kMedium, kOther, \
      "the text around a placeholder is not checked") \
  ROW(kEnvPodNameLoose, "env_pod_name_loose", kMedium, kOther, \
      "a variable for the pod's name takes other text") \
  ROW(kEnvNamespaceFree, "env_namespace_free", kLow, kOther, \
      "a variable for the namespace takes any text") \
  ROW(kEnvAddressLoose, "env_address_loose", kLow, kOther, \
      "a variable for an address takes text that is none") \
  ROW(kEnvPlaceholderLiteral, "env_placeholder_literal", kLow, kOther, \
      "a placeholder's own text passes as the value") \
  ROW(kEnvRepeatable, "env_repeatable", kLow, kOther, \
      "the host can repeat a variable") \
  ROW(kEnvAddable, "env_addable", kLow, kOther, \
      "the host can add variables that match a pattern") \
  ROW(kPodNameLoose, "pod_name_loose", kLow, kOther, \
      "the host can give the pod another name") \
  ROW(kMountsOptional, "mounts_optional", kLow, kOther, \
      "the host can leave out mounts") \
  ROW(kContainerRepeatable, "container_repeatable", kLow, kOther, \
      "the host can start a container twice") \
  ROW(kEnvReorderable, "env_reorderable", kInfo, kOther, \
      "the host chooses the order of the variables")
// clang-format on

enum class FindingType : uint8_t {
#define VERBATIM_TYPE(type, id, severity, effect, summary) type,
  VERBATIM_FINDING_TYPES(VERBATIM_TYPE)
#undef VERBATIM_TYPE
};

std::string_view id_of(FindingType type);
Effect effect_of(FindingType type);
// Throws std::logic_error for an id that is not in the table.
FindingType finding_type_with_id(std::string_view id);

}  // namespace verbatim::policy
