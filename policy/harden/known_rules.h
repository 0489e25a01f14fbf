#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "policy/rego/outline.h"

namespace verbatim::policy {

// The rule `policy_data` if it is plain data, as genpolicy writes it, and else nullptr.
const rego::ast::Rule* data_rule_of(const rego::Outline& outline);

// The fingerprint of all but data_rule_of().
std::string rules_fingerprint(const rego::Outline& outline);

// Such as "Kata 4.1.0", for genpolicy's rules of a release.
std::optional<std::string_view> name_of_rules(std::string_view fingerprint);

}  // namespace verbatim::policy
