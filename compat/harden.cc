#include "policy/harden/added_rules.h"
#include "policy/harden/notes.h"
#include "policy/harden/v1/v1.h"

namespace verbatim::policy {

std::string added_rules(const rego::Value& policy_data, rego::Dialect dialect, Hardening hardening,
                        bool checks_exec) {
  return v1::added_rules(model::PolicyData(policy_data), dialect, hardening, checks_exec);
}

std::vector<std::string> notes_on(const rego::Value& policy_data, Hardening hardening) {
  return v1::notes_on(model::PolicyData(policy_data), hardening);
}

}  // namespace verbatim::policy
