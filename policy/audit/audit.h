#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "policy/audit/finding.h"
#include "policy/harden/harden.h"

// What a policy pins, and what it leaves to the host.
namespace verbatim::policy::audit {

// How much a create request's variable is pinned, from the most to the least.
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

struct Container {
  std::string name;
  std::string image;  // As listed.
  std::vector<Variable> variables;
  std::vector<Addable> addable;
};

struct Report {
  std::optional<RecognisedRules> rules;  // Empty without a policy.
  std::vector<Container> containers;     // One for each of policy_data.containers.
  std::vector<Finding> findings;         // The most severe first.
};

// `disagreements` are those of the decoders that unwrapped the policy. Throws rego::PolicyError for
// one that does not load, and CannotDecide.
Report audit(const std::optional<std::string>& policy, std::span<const std::string> disagreements);

}  // namespace verbatim::policy::audit
