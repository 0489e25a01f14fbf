#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "policy/request.h"

namespace verbatim::policy {
enum class FindingType : uint8_t;
}

namespace verbatim::policy::audit {

enum class Severity { kInfo, kLow, kMedium, kHigh };

std::string_view name_of(Severity severity);
std::optional<Severity> severity_named(std::string_view name);

struct FindingKind {
  std::string_view id;  // Stable, for programs.
  Severity severity;
  std::string_view summary;
};

std::span<const FindingKind> finding_kinds();
const FindingKind& finding_kind(FindingType type);
const FindingKind& finding_kind(std::string_view id);

struct Finding {
  const FindingKind* kind;              // One of finding_kinds().
  std::optional<size_t> container;      // In policy_data.containers.
  std::optional<std::string> variable;  // Raw bytes.
  std::string detail;                   // Safe on a terminal.
  // For a claim that the host can do something: requests that a new agent allows, in order.
  std::vector<Request> example;
  // Tells apart the findings of one kind and place, such as by a command. Baselines store it, so
  // unlike `detail` it never changes its wording.
  std::string subject;
  std::string own_remedy;             // In place of its kind's, unless it is empty.
  std::string file = "policy.rego";   // The key in the init-data that it is about.
  size_t line = 0;                    // In that file, or zero.
  std::optional<std::string> waiver;  // The reason that a baseline gives.

  FindingType type() const;
  std::string_view remedy() const;
};

}  // namespace verbatim::policy::audit
