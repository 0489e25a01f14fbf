#include "policy/harden/harden.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "base/escape.h"
#include "policy/harden/known_rules.h"
#include "policy/harden/v1/v1.h"
#include "policy/harden/v2/v2.h"
#include "policy/harden/versions.h"

namespace verbatim::policy {
namespace {

using rego::Outline;

constexpr HardeningVersion kVersions[] = {
    {1, v1::with_hardening, v1::without_hardening, v1::notes_on},
    {2, v2::with_hardening, v1::without_hardening, v2::notes_on},
};

// Nothing unless `version` makes rules with this fingerprint of known ones.
std::optional<Recognition> written_by(const HardeningVersion& version, const Outline& outline,
                                      const std::string& fingerprint) {
  std::optional<Outline> stock = version.without_hardening(outline);
  if (!stock || data_rule_of(*stock) == nullptr) return std::nullopt;
  const std::optional<std::string_view> name = name_of_rules(rules_fingerprint(*stock));
  if (!name) return std::nullopt;
  const Manifest manifest = v2::manifest_in(outline);
  for (const Hardening hardening : {Hardening::kExact, Hardening::kRefuseTrimmed}) {
    const std::string expected = version.with_hardening(*stock, hardening, manifest);
    const bool is_same = expected == outline.text() ||
                         rules_fingerprint(Outline(rego::Policy(expected))) == fingerprint;
    if (!is_same) continue;
    return Recognition{
        {fingerprint, std::string(*name), hardening}, &version, std::move(stock), manifest};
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
    case Hardening::kStrict:
      return ", under the guard";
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
  if (std::optional<guard::Found> found = guard::find_guard(outline)) {
    rules.name = name_of_rules(rules_fingerprint(found->original));
    rules.hardening = Hardening::kStrict;
    return {
        .rules = rules, .stock = std::move(found->original), .guard = std::move(found->settings)};
  }
  for (const HardeningVersion& version : kVersions) {
    if (auto found = written_by(version, outline, rules.fingerprint)) return std::move(*found);
  }
  return {rules};
}

RecognisedRules recognise(const Outline& outline) { return recognise_with_version(outline).rules; }

Hardened harden_strictly(const Outline& outline, guard::Settings settings) {
  const Recognition old = recognise_with_version(outline);
  // A second run keeps what the first one knew, and what it refused.
  if (!settings.manifest) settings.manifest = old.guard ? old.guard->manifest : old.manifest;
  settings.refuses_trimmed |=
      old.rules.hardening == Hardening::kRefuseTrimmed || (old.guard && old.guard->refuses_trimmed);
  guard::Guarded guarded = guard::with_guard(old.stock ? *old.stock : outline, settings);
  return {std::move(guarded.text), std::move(guarded.notes)};
}

Hardened harden(const Outline& outline, Hardening hardening, const HardeningVersion& version,
                const Manifest& manifest) {
  if (hardening == Hardening::kStrict) return harden_strictly(outline, {.manifest = manifest});
  const Recognition old = recognise_with_version(outline);
  const RecognisedRules& rules = old.rules;
  if (old.guard) {
    if (hardening != Hardening::kRefuseTrimmed) return {std::string(outline.text())};
    return harden_strictly(outline, {old.guard->allowed, true, old.guard->manifest});
  }
  if (!rules.name) {
    throw CannotDecide(
        "rules_unknown",
        fmt::format("these are not the rules of a known release, followed by policy_data (their "
                    "fingerprint is {}); pass --strict, which works on any rules",
                    rules.fingerprint));
  }
  hardening = std::max(hardening, rules.hardening);
  if (hardening == Hardening::kNone) return {std::string(outline.text())};
  const Manifest& declared = manifest ? manifest : old.manifest;
  Hardened hardened{version.with_hardening(old.stock ? *old.stock : outline, hardening, declared),
                    version.notes_on(model::PolicyData(outline.policy()), hardening, declared)};
  // This text is about to be measured and trusted, so read it back first.
  const RecognisedRules result =
      recognise(Outline(rego::Policy(hardened.text, outline.policy().dialect())));
  if (result.hardening != hardening) {
    throw CannotDecide("layout_unsupported", "the rules' layout leaves no place for the new ones");
  }
  return result.fingerprint == rules.fingerprint ? Hardened{std::string(outline.text())} : hardened;
}

Hardened harden(const Outline& outline, Hardening hardening) {
  return harden(outline, hardening, hardening_versions().back());
}

std::string describe(const RecognisedRules& rules) {
  if (!rules.are_understood()) return "UNKNOWN rules";
  if (!rules.name) return fmt::format("rules of no known release{}", describe(rules.hardening));
  return fmt::format("the rules of {}{}", *rules.name, describe(rules.hardening));
}

}  // namespace verbatim::policy
