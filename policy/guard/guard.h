#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "policy/model/declared_pod.h"
#include "policy/rego/outline.h"
#include "policy/request.h"

// The guard: rules of our own (guard.rego), which a request must pass as well as a policy's. What
// it writes is measured, so once a version is released, its bytes never change.
namespace verbatim::policy::guard {

inline constexpr int kVersion = 1;

// What the guard would otherwise deny.
enum class Opening {
  kImageTag,
  kLogs,
  kStreamWrite,
  kExecPatterns,
  kGroups,
  kSharedFs,
  kSharedRootfs
};

struct OpeningName {
  Opening opening;
  std::string_view name;  // As in `--allow`.
  std::string_view meaning;
};

std::span<const OpeningName> openings();
std::string_view name_of(Opening opening);
// From a list with commas. Throws BadInput.
std::set<Opening> openings_named(std::string_view names);

// All that the guard is made from, but for policy_data. The policy carries it.
struct Settings {
  std::set<Opening> allowed;
  bool refuses_trimmed = false;
  std::optional<model::DeclaredPod> manifest;

  bool allows(Opening opening) const { return allowed.contains(opening); }
};

struct Guarded {
  std::string text;
  std::vector<std::string> notes;  // Where it may refuse an honest host. Safe on a terminal.
};

// Throws BadInput if an image is named by tag, or if the pod needs another Opening. Throws
// CannotDecide, with the field, for what the guard cannot cover.
Guarded with_guard(const rego::Outline& original, const Settings& settings);

struct Found {
  Settings settings;
  rego::Outline original;
};

// Nothing unless these rules are just what with_guard() makes of some others. Then no request gets
// around the guard, whatever those others are.
std::optional<Found> find_guard(const rego::Outline& outline);

// What the guard prints before its objection, which is then in the agent's error.
inline constexpr std::string_view kSays = "verbatim guard:";

// Such as "image: the root would not be the listed image". Empty if it has none. `data` is the
// agent's document. Throws CannotDecide.
std::string objection_to(const rego::Policy& guarded, const Request& request,
                         const rego::Value& data);

struct Fault {
  std::string_view id;     // The objection's first word.
  std::string_view field;  // Of a create request.
  std::string_view change;
};

// Nullptr for text that is no objection.
const Fault* fault_of(std::string_view objection);

}  // namespace verbatim::policy::guard
