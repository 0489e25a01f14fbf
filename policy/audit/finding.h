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
  const FindingKind* kind;
  std::optional<size_t> container;      // In policy_data.containers.
  std::optional<std::string> variable;  // Raw bytes.
  std::string detail;                   // Safe on a terminal.
  // For a claim that the host can do something: requests that a new agent allows, in order.
  std::vector<Request> example;

  FindingType type() const;
};

}  // namespace verbatim::policy::audit
