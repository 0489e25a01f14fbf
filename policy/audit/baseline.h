#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/audit/audit.h"

namespace verbatim::policy::audit {

// What names a finding across changes of a policy: its id, workload, container, variable and
// subject.
using FindingKey = std::array<std::string, 5>;
FindingKey key_of(const Report& report, const Finding& finding, std::string_view workload);

// Findings that someone has accepted, each with a reason. docs/reference/audit.md has the format.
class Baseline {
 public:
  // A part that is left out matches any.
  using Pattern = std::array<std::optional<std::string>, 5>;
  struct Entry {
    std::string reason;
    bool is_used = false;
  };

  Baseline() = default;
  // Besides the audit's findings, it may name those with `other_ids`. Throws BadInput, naming the
  // entry.
  Baseline(std::string_view bytes, std::span<const std::string_view> other_ids);

  // Sets the waiver of each finding that an entry names.
  void waive(Report& report, std::string_view workload);
  std::optional<std::string> waiver_of(const FindingKey& key);
  // For one of `other_ids`.
  std::optional<std::string> waiver_of(const std::string& id, const std::string& subject);
  // Adds an entry for each finding that has no waiver, and waives it.
  void add(Report& report, std::string_view workload, const std::string& reason);

  void add(const Pattern& pattern, const std::string& reason);
  const std::map<Pattern, Entry>& entries() const { return entries_; }

  // Takes out the entries that have waived nothing, and describes each. With `workloads`, those for
  // any other workload stay.
  std::vector<std::string> remove_unused(const std::optional<std::vector<std::string>>& workloads);

  std::string text() const;

 private:
  std::map<Pattern, Entry> entries_;
};

}  // namespace verbatim::policy::audit
