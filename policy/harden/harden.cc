#include "policy/harden/harden.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "base/escape.h"
#include "policy/harden/known_rules.h"
#include "policy/harden/v1/v1.h"
#include "policy/harden/versions.h"

namespace verbatim::policy {
namespace {

using rego::Outline;

constexpr HardeningVersion kVersions[] = {
    {1, v1::with_hardening, v1::without_hardening, v1::notes_on},
};

// Nothing unless `version` makes rules with this fingerprint of known ones.
std::optional<Recognition> written_by(const HardeningVersion& version, const Outline& outline,
                                      const std::string& fingerprint) {
  std::optional<Outline> stock = version.without_hardening(outline);
  if (!stock || data_rule_of(*stock) == nullptr) return std::nullopt;
  const std::optional<std::string_view> name = name_of_rules(rules_fingerprint(*stock));
  if (!name) return std::nullopt;
  for (const Hardening hardening : {Hardening::kExact, Hardening::kRefuseTrimmed}) {
    const Outline expected{rego::Policy(version.with_hardening(*stock, hardening))};
    if (rules_fingerprint(expected) != fingerprint) continue;
    return Recognition{{fingerprint, std::string(*name), hardening}, &version, std::move(stock)};
  }
  return std::nullopt;
}

std::string_view describe(Hardening hardening) {
  switch (hardening) {
    case Hardening::kNone:
      return "";
    case Hardening::kExact:
      return ", hardened";
    case Hardening::kRefuseTrimmed:
      return ", hardened with --refuse-trimmed";
  }
  throw std::logic_error("no such hardening");
}

}  // namespace

std::span<const HardeningVersion> hardening_versions() { return kVersions; }

const HardeningVersion& hardening_version_named(std::string_view number) {
  for (const HardeningVersion& version : kVersions) {
    if (std::to_string(version.number) == number) return version;
  }
  throw BadInput("usage", fmt::format("there is no hardening version {}; the newest is {}",
                                      quote_start(number), hardening_versions().back().number));
}

Recognition recognise_with_version(const Outline& outline) {
  RecognisedRules rules{rules_fingerprint(outline)};
  if (data_rule_of(outline) == nullptr) return {rules};
  rules.name = name_of_rules(rules.fingerprint);
  if (rules.name) return {rules};
  for (const HardeningVersion& version : kVersions) {
    if (auto found = written_by(version, outline, rules.fingerprint)) return std::move(*found);
  }
  return {rules};
}

RecognisedRules recognise(const Outline& outline) { return recognise_with_version(outline).rules; }

Hardened harden(const Outline& outline, Hardening hardening, const HardeningVersion& version) {
  const auto [rules, old_version, stock] = recognise_with_version(outline);
  if (!rules.name) {
    throw CannotDecide(
        "rules_unknown",
        fmt::format("these are not the rules of a known release, followed by policy_data (their "
                    "fingerprint is {}); generate the policy with a release's rules.rego",
                    rules.fingerprint));
  }
  const bool is_other_version = old_version != nullptr && old_version != &version;
  if (rules.hardening >= hardening && !is_other_version) return {std::string(outline.text())};
  hardening = std::max(hardening, rules.hardening);
  Hardened hardened{version.with_hardening(stock ? *stock : outline, hardening),
                    version.notes_on(model::PolicyData(outline.policy()), hardening)};
  // This text is about to be measured and trusted, so read it back first.
  const Outline result{rego::Policy(hardened.text, outline.policy().dialect())};
  if (recognise(result).hardening != hardening) {
    throw CannotDecide("layout_unsupported", "the rules' layout leaves no place for the new ones");
  }
  return hardened;
}

Hardened harden(const Outline& outline, Hardening hardening) {
  return harden(outline, hardening, hardening_versions().back());
}

std::string describe(const RecognisedRules& rules) {
  if (!rules.name) return "UNKNOWN rules";
  return fmt::format("the rules of {}{}", *rules.name, describe(rules.hardening));
}

}  // namespace verbatim::policy
