#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "initdata/source.h"
#include "policy/harden/harden.h"

namespace verbatim::operations {

struct HardenOptions {
  std::optional<std::string> workload;
  policy::Hardening hardening = policy::Hardening::kExact;
  std::optional<std::string> version;  // By default, the newest.
  // With the guard in its place. kRefuseTrimmed still has its meaning.
  bool is_strict = false;
  std::optional<std::string> allowed;  // As `--allow` takes it.
};

struct HardenedFile {
  std::string bytes;
  // The same documents, in the same order.
  std::vector<initdata::Source> before;
  std::vector<initdata::Source> after;
};

// The file `name`, in its own form, with stricter policies. `warn` is told where a document is
// odd, and where its new policy may refuse an honest host.
HardenedFile harden_file(
    const std::string& bytes, const std::string& name, const HardenOptions& options,
    const std::function<void(const initdata::Source&, const std::string&)>& warn);

}  // namespace verbatim::operations
