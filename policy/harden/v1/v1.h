#pragma once

#include "policy/harden/versions.h"

// Version 1 of hardening, which pins the environment. It is released: a change to a byte that it
// writes changes users' digests, and makes their policies unknown to the audit.
namespace verbatim::policy::v1 {

// Of every rule that is added.
inline constexpr std::string_view kAddedPrefix = "verbatim_";
inline constexpr std::string_view kAddedHeading = "# Added by `verbatim harden`.";

// HardeningVersion says what these do.
std::string with_hardening(const rego::Outline& stock, Hardening hardening);
std::optional<rego::Outline> without_hardening(const rego::Outline& outline);
std::vector<std::string> notes_on(const model::PolicyData& policy_data, Hardening hardening);

// `checks_exec` adds the rules for an exec whose environment genpolicy's rules never look at.
std::string added_rules(const model::PolicyData& policy_data, rego::Dialect dialect,
                        Hardening hardening, bool checks_exec);

}  // namespace verbatim::policy::v1
