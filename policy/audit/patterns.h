#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "policy/regex/examples.h"
#include "policy/rego/outline.h"

// Texts that a policy's patterns match. They are candidates, which the rules must confirm.
namespace verbatim::policy::audit {

// So many are sought at a time. Fewer means that there are no others.
inline constexpr size_t kExamples = 4;

struct Pattern {
  std::string listed;    // Such as "^HOSTNAME=$(dns_label)$".
  std::string expanded;  // As the rules use it.
};

// The detail of a finding.
std::string allowed_by(std::string_view entry, const Pattern& pattern);

bool matches(std::string_view pattern, std::string_view text);

// A short text that matches, or an empty one.
std::string example_of(std::string_view pattern);

// Entries of `form` that may match, the most telling first. Empty only if none matches.
std::vector<std::string> candidate_entries(std::string_view pattern, const regex::Form& form);

// Texts of which only a part matches: they start with `before`, or go on after a match.
std::vector<std::string> padded_examples(std::string_view pattern, std::string_view before);

}  // namespace verbatim::policy::audit

#include "compat/audit_pattern_names.h"
