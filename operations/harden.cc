#include "operations/harden.h"

#include "base/parallel.h"
#include "initdata/rewrite.h"
#include "initdata/visit.h"
#include "operations/decide.h"
#include "operations/declared_pod.h"
#include "policy/harden/versions.h"

namespace verbatim::operations {

HardenedFile harden_file(
    const std::string& bytes, const std::string& name, const HardenOptions& options,
    const std::function<void(const initdata::Source&, const std::string&)>& warn) {
  const policy::HardeningVersion& version = options.version
                                                ? policy::hardening_version_named(*options.version)
                                                : policy::hardening_versions().back();
  if (options.is_strict && options.version) {
    throw BadInput("usage", "--hardening is for plain hardening, and cannot go with --strict");
  }
  if (options.allowed && !options.is_strict) throw BadInput("usage", "--allow needs --strict");
  policy::guard::Settings settings = {.refuses_trimmed =
                                          options.hardening == policy::Hardening::kRefuseTrimmed};
  if (options.allowed) settings.allowed = policy::guard::openings_named(*options.allowed);

  HardenedFile file = {.before = initdata::read_sources(bytes, name, options.workload)};
  initdata::prefer_workloads(file.before);
  const DeclaredPods pods(file.before.at(0).form == initdata::Form::kManifest
                              ? manifest::read_manifest(bytes)
                              : manifest::Manifest());
  std::vector<initdata::NewPolicy> policies;
  for (const initdata::Source& source : file.before) {
    for (const std::string& warning : source.warnings) warn(source, warning);
  }
  const auto harden_one = [&](size_t index) {
    const initdata::Source& source = file.before[index];
    const rego::Outline outline(compile_policy(source));
    return within(source.place, [&] {
      policy::guard::Settings own = settings;
      // Version 1 reads no more of a manifest than its annotation.
      if (options.is_strict || version.number > 1) own.manifest = pods.of(source);
      return options.is_strict ? policy::harden_strictly(outline, std::move(own))
                               : harden(outline, options.hardening, version, own.manifest);
    });
  };
  in_parallel(file.before.size(), harden_one, [&](policy::Hardened hardened) {
    const initdata::Source& source = file.before[policies.size()];
    for (const std::string& note : hardened.notes) warn(source, note);
    policies.push_back({&source, std::move(hardened.text)});
  });
  file.bytes = initdata::with_policies(bytes, policies);
  // The new digests are those of what is written, as anyone else will read it.
  file.after = initdata::read_sources(file.bytes, "the result", options.workload);
  initdata::prefer_workloads(file.after);
  return file;
}

}  // namespace verbatim::operations
