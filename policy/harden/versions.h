#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "policy/guard/guard.h"
#include "policy/harden/harden.h"
#include "policy/model/declared_pod.h"
#include "policy/model/policy_data.h"

namespace verbatim::policy {

// Empty for a policy that came without its manifest.
using Manifest = std::optional<model::DeclaredPod>;

// What `harden` writes is measured, so a version never changes once it is released. A policy does
// not name its version: it is of the one that, applied to its original rules, gives its rules
// again.
struct HardeningVersion {
  int number;
  // The new text, for known rules that are not hardened.
  std::string (*with_hardening)(const rego::Outline& stock, Hardening hardening, const Manifest&);
  // A guess at the policy before hardening, which proves nothing until hardening it gives this one.
  std::optional<rego::Outline> (*without_hardening)(const rego::Outline& outline);
  // Where the hardened policy may refuse an honest host. Safe on a terminal.
  std::vector<std::string> (*notes_on)(const model::PolicyData& policy_data, Hardening hardening,
                                       const Manifest&);
};

// The oldest first.
std::span<const HardeningVersion> hardening_versions();
// Such as "1". Throws BadInput.
const HardeningVersion& hardening_version_named(std::string_view number);

struct Recognition {
  RecognisedRules rules;
  // For hardened rules: the oldest version that writes them, and the policy before it did.
  const HardeningVersion* version = nullptr;
  std::optional<rego::Outline> stock;
  Manifest manifest;
  std::optional<guard::Settings> guard;  // For Hardening::kStrict, which has no `version`.
};

Recognition recognise_with_version(const rego::Outline& outline);

// A policy that is as strict, and of this version, comes back unchanged. Throws CannotDecide.
Hardened harden(const rego::Outline& outline, Hardening hardening, const HardeningVersion& version,
                const Manifest& manifest = {});

// With the guard, in place of any earlier hardening. Throws as guard::with_guard() does.
Hardened harden_strictly(const rego::Outline& outline, guard::Settings settings);

// For people, as in "the rules of Kata 4.1.0, hardened", or "UNKNOWN rules".
std::string describe(const RecognisedRules& rules);

}  // namespace verbatim::policy
