#pragma once

#include <optional>
#include <string_view>

#include "initdata/source.h"
#include "operations/declared_pod.h"
#include "policy/audit/audit.h"

namespace verbatim::operations {

// Audits the documents of one file, which outlives this.
class FileAudit {
 public:
  explicit FileAudit(std::string_view bytes) : bytes_(bytes) {}

  // What runs under one of them, and what can the host do? Errors name the source.
  policy::audit::Report audit(const initdata::Source& source);

  // The line of the file for a finding. Where the document is encoded, that of its annotation.
  size_t line_of(const initdata::Source& source, const policy::audit::Finding& finding) const;

 private:
  std::string_view bytes_;
  std::optional<DeclaredPods> pods_;  // Read when a source first needs them.
};

}  // namespace verbatim::operations
