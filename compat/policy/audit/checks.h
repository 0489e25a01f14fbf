#pragma once

#include <span>
#include <vector>

#include "policy/audit/audit.h"
#include "policy/audit/patterns.h"
#include "policy/audit/trial.h"
#include "policy/listed_variables.h"

// What a host might try with one container. Each check reports its findings through the trial.
namespace verbatim::policy::audit {

Variable check_variable(Trial& trial, const ListedVariable& listed,
                        std::span<const Pattern> patterns, const RecognisedRules& rules);

// These need trial.has_request().
std::vector<Addable> check_environment(Trial& trial, std::span<const Pattern> patterns);
void check_creation(Trial& trial);
void check_exec(Trial& trial);

}  // namespace verbatim::policy::audit
