#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/rego/outline.h"

namespace verbatim::policy {

// The first three are each stricter than the one before. kStrict is the guard.
enum class Hardening { kNone, kExact, kRefuseTrimmed, kStrict };

struct RecognisedRules {
  std::string fingerprint;
  std::optional<std::string> name;  // Of genpolicy's rules, if these are known ones.
  Hardening hardening = Hardening::kNone;

  // Whether policy_data says what is enforced. Under the guard it does, whatever the rules.
  bool are_understood() const { return name || hardening == Hardening::kStrict; }
};

// Hardened rules are known only if they are just what harden() makes for this policy_data.
RecognisedRules recognise(const rego::Outline& outline);

struct Hardened {
  std::string text;
  std::vector<std::string> notes;  // Where it may refuse an honest host. Safe on a terminal.
};

// A policy that is already as strict comes back unchanged. Throws CannotDecide: rules_unknown.
Hardened harden(const rego::Outline& outline, Hardening hardening);

}  // namespace verbatim::policy
