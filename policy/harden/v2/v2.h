#pragma once

#include "policy/harden/versions.h"
#include "policy/model/environment.h"

// Version 2 of hardening. It writes version 1's bytes, unless its input shows that those would deny
// the pod. Then it pins the value that the process ends up with, and not the last one listed.
namespace verbatim::policy::v2 {

// HardeningVersion says what these do.
std::string with_hardening(const rego::Outline& stock, Hardening hardening,
                           const Manifest& manifest);
std::vector<std::string> notes_on(const model::PolicyData& policy_data, Hardening hardening,
                                  const Manifest& manifest);

// The one that corrected rules carry, so that they can be made again.
Manifest manifest_in(const rego::Outline& outline);

// Whether version 1 is shown to deny an honest create.
bool needs_correction(const model::PolicyData& policy_data, const Manifest& manifest);
// Whether a Service that is known to exist replaces it.
bool is_replaced_by_service(const model::ExpectedVariable& variable, const Manifest& manifest);

}  // namespace verbatim::policy::v2
