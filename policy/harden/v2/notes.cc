#include <fmt/core.h>

#include <algorithm>

#include "base/escape.h"
#include "policy/harden/v2/v2.h"
#include "policy/values.h"

namespace verbatim::policy::v2 {
namespace {

std::vector<std::string> notes_on(const model::ExpectedVariable& variable,
                                  const ListedVariable& listed, Hardening hardening,
                                  const Manifest& manifest) {
  std::vector<std::string> notes;
  if (!manifest && listed.entries.size() > 1 && variable.is_set_by_pod &&
      !variable.is_set_by_image) {
    notes.push_back(
        fmt::format("has {} values, and only the manifest says which one wins; harden "
                    "the manifest, or it may be denied",
                    listed.entries.size()));
  }
  if (manifest && variable.is_set_by_pod && variable.approved.size() > 1) {
    notes.emplace_back(
        "has several values, and the host may pick any; have all its sources in the manifest's "
        "file, and none optional");
  }
  if (variable.yields_to_service && !is_replaced_by_service(variable, manifest)) {
    notes.emplace_back(
        "is now pinned, and is denied if a Service of that name replaces it; put that Service in "
        "the manifest's file, or pass --strict");
  }
  if (hardening == Hardening::kRefuseTrimmed &&
      std::ranges::all_of(variable.approved, is_trimmed)) {
    notes.emplace_back(
        "would be trimmed, so the container can no longer start; change it, or use the shim");
  }
  return notes;
}

}  // namespace

std::vector<std::string> notes_on(const model::PolicyData& policy_data, Hardening hardening,
                                  const Manifest& manifest) {
  std::vector<std::string> notes;
  const bool is_corrected = needs_correction(policy_data, manifest);
  for (const model::Container& container : policy_data.containers) {
    const std::string place = "container " + quote_start(container.name);
    const ListedVariable* listed = container.process.variables.data();
    for (const model::ExpectedVariable& variable : expected_variables(container, manifest)) {
      for (const std::string& note : notes_on(variable, *listed++, hardening, manifest)) {
        notes.push_back(fmt::format("{}: {} {}", place, quote_start(variable.name), note));
      }
    }
    const model::DeclaredContainer* declared = manifest ? manifest->find(container.name) : nullptr;
    if (declared != nullptr && declared->has_unseen_source && !is_corrected) {
      notes.push_back(place +
                      ": a source of envFrom is not in this file, and the container is denied if "
                      "that repeats a variable of the image; put it in the file, or pass --strict");
    }
  }
  return notes;
}

}  // namespace verbatim::policy::v2
