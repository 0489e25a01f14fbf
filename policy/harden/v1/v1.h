#pragma once

#include <functional>

#include "policy/harden/versions.h"

// Version 1 of hardening, which pins the environment. It is released: a change to a byte that it
// writes changes users' digests, and makes their policies unknown to the audit.
namespace verbatim::policy::v1 {

// Of every rule that is added.
inline constexpr std::string_view kAddedPrefix = "verbatim_";
inline constexpr std::string_view kAddedHeading = "# Added by `verbatim harden`.";

// HardeningVersion says what these do.
std::string with_hardening(const rego::Outline& stock, Hardening hardening, const Manifest&);
std::optional<rego::Outline> without_hardening(const rego::Outline& outline);
std::vector<std::string> notes_on(const model::PolicyData& policy_data, Hardening hardening,
                                  const Manifest& = {});

// `checks_exec` adds the rules for an exec whose environment genpolicy's rules never look at.
std::string added_rules(const model::PolicyData& policy_data, rego::Dialect dialect,
                        Hardening hardening, bool checks_exec);

// The rest is what version 2 has in common with this one.

// `stock` with the conditions, and with `rules(checks_exec)` before policy_data.
std::string with_rules(const rego::Outline& stock, const std::function<std::string(bool)>& rules);
// The added rules, with `environment` as verbatim_environment. `shapes` has a pattern for each
// entry whose value is not fixed.
std::string rules_around(std::string_view environment, const model::TextMap& shapes,
                         rego::Dialect dialect, Hardening hardening, bool checks_exec);
std::string shape_of(std::string_view entry, const model::PolicyData& policy_data);

}  // namespace verbatim::policy::v1
