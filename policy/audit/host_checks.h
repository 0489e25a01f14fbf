#pragma once

#include <span>
#include <vector>

#include "policy/audit/audit.h"
#include "policy/audit/patterns.h"
#include "policy/audit/simulated_host.h"
#include "policy/listed_variables.h"

// What a host might try with one container. Each check reports its findings through the host.
namespace verbatim::policy::audit {

// From allow_env_regex.
std::vector<Pattern> environment_patterns(const rego::Outline& outline,
                                          const model::PolicyData& policy_data);

Variable check_variable(SimulatedHost& host, const ListedVariable& listed,
                        std::span<const Pattern> patterns, const RecognisedRules& rules);

// Entries that `pattern` may admit, whose names load code or redirect traffic.
std::vector<std::string> dangerous_entries(const Pattern& pattern);

// A command, for the detail of a finding.
std::string shown(const std::vector<std::string>& arguments);

// These need host.has_request().
std::vector<Addable> check_environment(SimulatedHost& host, std::span<const Pattern> patterns);
void check_creation(SimulatedHost& host);
void check_exec(SimulatedHost& host);

}  // namespace verbatim::policy::audit
