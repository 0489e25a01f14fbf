#include <fmt/core.h>

#include <algorithm>

#include "base/escape.h"
#include "policy/harden/v1/v1.h"
#include "policy/values.h"

namespace verbatim::policy::v1 {
namespace {

bool is_runtime_default(std::string_view entry) {
  return entry == "TERM=xterm" || entry == "HOSTNAME=$(host-name)";
}

bool is_named_like_a_service(std::string_view name) {
  return name.ends_with("_PORT") || name.ends_with("_SERVICE_HOST");
}

// Such as $(KUBERNETES_SERVICE_PORT), which only the kubelet can fill in.
bool has_unknown_reference(std::string_view value) {
  return has_placeholder(value) && std::ranges::any_of(pieces_of(value), [](const Piece& piece) {
           return piece.placeholder == nullptr && piece.text.find("$(") != piece.text.npos;
         });
}

std::vector<std::string> notes_on(const ListedVariable& variable, Hardening hardening) {
  std::vector<std::string> notes;
  const std::string& entry = variable.entries.back();
  if (variable.entries.size() > (is_runtime_default(entry) ? 2 : 1)) {
    notes.push_back(fmt::format("has {} values; only the last, {}, is now allowed",
                                variable.entries.size(), quote_start(variable_value(entry))));
  }
  if (is_named_like_a_service(variable.name)) {
    notes.emplace_back(
        "is now pinned; if only the image sets it, a service of that name would replace it and be "
        "denied, so set it in the pod");
  }
  if (has_unknown_reference(variable_value(entry))) {
    notes.emplace_back(
        "has a $(...) that is now fixed text, and is denied if the kubelet fills it in");
  }
  if (hardening == Hardening::kRefuseTrimmed && is_trimmed(entry)) {
    notes.emplace_back(
        "would be trimmed, so the container can no longer start; change it, or use the shim");
  }
  return notes;
}

}  // namespace

std::vector<std::string> notes_on(const model::PolicyData& policy_data, Hardening hardening,
                                  const Manifest&) {
  std::vector<std::string> notes;
  for (const model::Container& container : policy_data.containers) {
    for (const ListedVariable& variable : container.process.variables) {
      for (const std::string& note : notes_on(variable, hardening)) {
        notes.push_back(fmt::format("container {}: {} {}", quote_start(container.name),
                                    quote_start(variable.name), note));
      }
    }
  }
  return notes;
}

}  // namespace verbatim::policy::v1
