#include "operations/harden.h"

#include "initdata/rewrite.h"
#include "operations/decide.h"
#include "policy/harden/versions.h"

namespace verbatim::operations {

HardenedFile harden_file(
    const std::string& bytes, const std::string& name, const HardenOptions& options,
    const std::function<void(const initdata::Source&, const std::string&)>& warn) {
  const policy::HardeningVersion& version = options.version
                                                ? policy::hardening_version_named(*options.version)
                                                : policy::hardening_versions().back();
  HardenedFile file = {.before = initdata::read_sources(bytes, name, options.workload)};
  std::vector<initdata::NewPolicy> policies;
  for (const initdata::Source& source : file.before) {
    for (const std::string& warning : source.warnings) warn(source, warning);
    const rego::Outline outline(compile_policy(source));
    policy::Hardened hardened =
        within(source.place, [&] { return harden(outline, options.hardening, version); });
    for (const std::string& note : hardened.notes) warn(source, note);
    policies.push_back({&source, std::move(hardened.text)});
  }
  file.bytes = initdata::with_policies(bytes, policies);
  // The new digests are those of what is written, as anyone else will read it.
  file.after = initdata::read_sources(file.bytes, "the result", options.workload);
  return file;
}

}  // namespace verbatim::operations
