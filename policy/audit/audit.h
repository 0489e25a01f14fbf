#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/json.h"
#include "policy/audit/finding.h"
#include "policy/harden/harden.h"

namespace verbatim::policy::model {
struct DeclaredPod;
}

// What a policy pins, and what it leaves to the host.
namespace verbatim::policy::audit {

// How much a part of a create request is pinned, from the most to the least.
enum class Pin { kExact, kOneOf, kShape, kAny, kUnknown };

struct Variable {
  std::string name;
  Pin pin = Pin::kUnknown;
  std::vector<std::string> values;    // As listed, but for those that the rules deny.
  std::vector<std::string> patterns;  // That admit other values for this name.
};

// A pattern that admits names which a container does not list.
struct Addable {
  std::string pattern;
  std::string example;
};

// The image, command, user, capabilities or mounts of a container.
struct Part {
  std::string_view name;
  Pin pin = Pin::kUnknown;
  Json value;        // As listed.
  std::string text;  // The same in one line that is safe on a terminal.
};

struct Container {
  std::string name;
  std::string image;  // As listed.
  std::vector<Variable> variables;
  std::vector<Addable> addable;
  std::vector<Part> parts;  // None for the pause container.
};

// How a policy answers one kind of request. kDepends is whatever is not proved to be constant.
enum class Allows { kAlways, kNever, kDepends };

struct Report {
  std::optional<RecognisedRules> rules;  // Empty without a policy.
  // One for each of policy_data.containers. Without that list, those that were found to pass.
  std::vector<Container> containers;
  std::vector<Finding> findings;  // The most severe first.
  // Under rules that are not understood: for each kind of request that the audit tries.
  std::vector<std::pair<std::string_view, Allows>> requests;
  std::vector<std::string> undecided;  // Safe on a terminal, as `settings` is.
  std::vector<std::string> settings;   // A line on each other file of the init-data.
};

// `disagreements` are those of the decoders that unwrapped the policy. Throws rego::PolicyError for
// one that does not load, and CannotDecide.
Report audit(const std::optional<std::string>& policy, std::span<const std::string> disagreements);

struct ContainerMemory;

// Either may be null.
struct Extras {
  const model::DeclaredPod* pod = nullptr;  // What the pod's manifest says.
  ContainerMemory* memory = nullptr;        // Spares a second audit the containers of the first.
};

Report audit(const std::optional<std::string>& policy, std::span<const std::string> disagreements,
             const Extras& extras);

// Whether a finding that no baseline waives is as severe as `threshold`.
bool fails(const Report& report, Severity threshold);

}  // namespace verbatim::policy::audit
