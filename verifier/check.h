#pragma once

#include <array>
#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace verbatim::verifier {

enum class Check {
  kSignature,
  kChain,
  kRevocation,
  kTcb,
  kDebug,
  kVmpl,
  kMeasurement,
  kNonce,
  kInitdata,
};

inline constexpr std::array kAllChecks = {
    Check::kSignature, Check::kChain,       Check::kRevocation, Check::kTcb,      Check::kDebug,
    Check::kVmpl,      Check::kMeasurement, Check::kNonce,      Check::kInitdata,
};

// From best to worst. A check that the TEE lacks is absent, and is not shown.
enum class Result { kAbsent, kPass, kSkipped, kUndecided, kFail };

enum class Verdict { kAccepted, kRejected, kUndecided };

// Programs rely on these names.
std::string_view name_of(Check check);
std::string_view name_of(Result result);
std::string_view name_of(Verdict verdict);

// What one check found. The defaults keep a check that was forgotten from passing.
struct Finding {
  Result result = Result::kUndecided;
  std::string reason = "not_run";                  // Stable, for programs.
  std::string message = "this check was not run";  // For people; already escaped.
  std::string cause;  // Stable, where a mismatch has a known explanation.
};

// What a relying party should know, though it does not change the verdict.
struct Warning {
  std::string id;       // Stable, for programs.
  std::string message;  // Already escaped.
};

// What weakens or voids a guest.
struct GuestFinding {
  std::string id;       // Stable, for programs.
  std::string subject;  // Raw bytes that tell apart the findings of one id, such as a parameter.
  std::string message;  // Already escaped.
};

Finding pass(std::string message);
Finding fail(std::string reason, std::string message);
// The message says what would settle it.
Finding undecided(std::string reason, std::string message);
Finding not_authenticated();

// The checks that the caller waives. It cannot hold `signature` or `chain`.
class Skips {
 public:
  // Adds names that commas separate. Throws BadInput.
  void add(std::string_view names);
  bool contains(Check check) const { return checks_.contains(check); }

 private:
  std::set<Check> checks_;
};

// One finding for each check.
class Checklist {
 public:
  Finding& operator[](Check check) { return findings_[static_cast<size_t>(check)]; }
  const Finding& operator[](Check check) const { return findings_[static_cast<size_t>(check)]; }

  // A check that only some input calls for, such as that of an event log. None can be skipped.
  void add(std::string id, Finding finding) {
    added_.emplace_back(std::move(id), std::move(finding));
  }
  // Each that is not absent, with its name.
  std::vector<std::pair<std::string_view, const Finding*>> all() const;

  bool is_authentic() const;

  // Withdraws passes that rest on evidence that is not authentic, then applies `skips`.
  void conclude(const Skips& skips);

  Verdict verdict() const;

 private:
  std::array<Finding, kAllChecks.size()> findings_;
  std::vector<std::pair<std::string, Finding>> added_;
};

}  // namespace verbatim::verifier
