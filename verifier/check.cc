#include "verifier/check.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/escape.h"
#include "base/utf8.h"

namespace verbatim::verifier {
namespace {

bool proves_authenticity(Check check) {
  return check == Check::kSignature || check == Check::kChain;
}

Check skippable_check_named(std::string_view name) {
  std::string choices;
  for (const Check check : kAllChecks) {
    if (!proves_authenticity(check)) {
      if (name == name_of(check)) return check;
      choices += fmt::format("{}{}", choices.empty() ? "" : ", ", name_of(check));
    } else if (name == name_of(check)) {
      throw BadInput("check_required",
                     quote(name) + " cannot be skipped: without it, anyone can write the evidence");
    }
  }
  throw BadInput("check_unknown",
                 fmt::format("{} is not a check; choose from {}", quote_start(name), choices));
}

Finding skipped(const Finding& finding) {
  return {Result::kSkipped, "skipped",
          finding.result == Result::kFail ? "would have failed: " + finding.message
                                          : "left out on request"};
}

}  // namespace

std::string_view name_of(Check check) {
  constexpr std::array<std::string_view, kAllChecks.size()> kNames = {
      "signature", "chain",       "revocation", "tcb",     "debug",
      "vmpl",      "measurement", "nonce",      "initdata"};
  return kNames[static_cast<size_t>(check)];
}

std::string_view name_of(Result result) {
  constexpr std::array kNames = {"absent", "pass", "skipped", "undecided", "fail"};
  return kNames[static_cast<size_t>(result)];
}

std::string_view name_of(Verdict verdict) {
  constexpr std::array kNames = {"accepted", "rejected", "undecided"};
  return kNames[static_cast<size_t>(verdict)];
}

Finding pass(std::string message) { return {Result::kPass, "ok", std::move(message)}; }

Finding fail(std::string reason, std::string message) {
  return {Result::kFail, std::move(reason), std::move(message)};
}

Finding undecided(std::string reason, std::string message) {
  return {Result::kUndecided, std::move(reason), std::move(message)};
}

Finding not_authenticated() {
  return undecided("not_authenticated", "needs `signature` and `chain` to pass");
}

void Skips::add(std::string_view names) {
  while (true) {
    const size_t comma = names.find(',');
    checks_.insert(skippable_check_named(utf8::trim(names.substr(0, comma))));
    if (comma == names.npos) return;
    names.remove_prefix(comma + 1);
  }
}

bool Checklist::is_authentic() const {
  return (*this)[Check::kSignature].result == Result::kPass &&
         (*this)[Check::kChain].result == Result::kPass;
}

void Checklist::conclude(const Skips& skips) {
  for (const Check check : kAllChecks) {
    if (proves_authenticity(check)) continue;
    Finding& finding = (*this)[check];
    // A failure stands: forged or not, evidence that says the wrong thing is never acceptable.
    if (!is_authentic() && finding.result == Result::kPass) {
      finding = not_authenticated();
    }
    if (skips.contains(check) && finding.result != Result::kAbsent) finding = skipped(finding);
  }
  for (auto& [id, finding] : added_) {
    if (!is_authentic() && finding.result == Result::kPass) finding = not_authenticated();
  }
}

std::vector<std::pair<std::string_view, const Finding*>> Checklist::all() const {
  std::vector<std::pair<std::string_view, const Finding*>> named;
  for (const Check check : kAllChecks) {
    if ((*this)[check].result != Result::kAbsent)
      named.emplace_back(name_of(check), &(*this)[check]);
  }
  for (const auto& [id, finding] : added_) named.emplace_back(id, &finding);
  return named;
}

Verdict Checklist::verdict() const {
  Result worst = is_authentic() ? Result::kPass : Result::kUndecided;
  for (const auto& [id, finding] : all()) worst = std::max(worst, finding->result);
  if (worst == Result::kPass || worst == Result::kSkipped) return Verdict::kAccepted;
  return worst == Result::kUndecided ? Verdict::kUndecided : Verdict::kRejected;
}

}  // namespace verbatim::verifier
