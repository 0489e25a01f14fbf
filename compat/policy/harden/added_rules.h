#pragma once

#include <string>
#include <string_view>

#include "policy/harden/harden.h"
#include "policy/rego/dialect.h"
#include "policy/rego/value.h"

// The Rego that harden adds. Changing it changes digests, and what audit recognises.
namespace verbatim::policy {

// Of every rule that is added.
inline constexpr std::string_view kAddedPrefix = "verbatim_";
inline constexpr std::string_view kAddedHeading = "# Added by `verbatim harden`.";

// `checks_exec` adds the rules for an exec whose environment genpolicy's rules never look at.
std::string added_rules(const rego::Value& policy_data, rego::Dialect dialect, Hardening hardening,
                        bool checks_exec);

}  // namespace verbatim::policy
