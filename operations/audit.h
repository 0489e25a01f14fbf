#pragma once

#include <optional>
#include <string_view>

#include "initdata/source.h"
#include "operations/declared_pod.h"
#include "policy/audit/audit.h"

namespace verbatim::operations {

// The documents of one file.
class FileAudit {
 public:
  // `bytes` outlive this. Throws as initdata::read_sources() does.
  FileAudit(std::string_view bytes, std::string_view name,
            const std::optional<std::string>& workload);

  const std::vector<initdata::Source>& sources() const { return sources_; }

  // What runs under one of them, and what can the host do? Errors name the source.
  policy::audit::Report audit(const initdata::Source& source) const;

  // The line of the file for a finding. Where the document is encoded, that of its annotation.
  size_t line_of(const initdata::Source& source, const policy::audit::Finding& finding) const;

 private:
  std::string_view bytes_;
  std::vector<initdata::Source> sources_;
  DeclaredPods pods_;
};

}  // namespace verbatim::operations
