#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/json.h"
#include "policy/audit/audit.h"

namespace verbatim::policy::audit {

// The findings in some files, as SARIF 2.1.0.
class SarifLog {
 public:
  explicit SarifLog(std::string_view path);

  // The file of the reports that are added next.
  void set_file(std::string_view path);

  // `line` is where the file has this policy. `workload` may be empty.
  void add(const Report& report, std::string_view workload, size_t line);
  // `line_of` gives each finding's line in the file.
  void add(const Report& report, std::string_view workload,
           const std::function<size_t(const Finding&)>& line_of);

  Json document(std::string_view tool_version) const;

 private:
  std::string uri_;
  Json::Array results_;
};

}  // namespace verbatim::policy::audit
