#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "policy/diagnosis/place.h"
#include "policy/rego/policy.h"

// Why a query did not hold, for any policy. Nothing in this folder knows of Kata.
namespace verbatim::diagnosis {

// The views point into the policy.
struct Statement {
  std::string_view rule;
  uint32_t line = 0;
  std::string_view text;
};

// One statement that stands in the input's way.
struct Mismatch {
  enum class Kind {
    kDiffers,   // `found` is not `wanted`.
    kPattern,   // `found` does not match the pattern `wanted`.
    kMissing,   // The input has no such field.
    kLacks,     // The input's list lacks `wanted`. Any `found` is an item that comes near.
    kUnlisted,  // Nothing at `wanted_from` admits `found`.
    kUnmet,     // Some other condition on the field.
    kPolicy,    // A condition that no input can meet; there is no field.
  };

  Kind kind;
  Statement statement;
  PlacePointer field;
  rego::Value found;
  rego::Value wanted;
  PlacePointer wanted_from;                // May be null.
  std::vector<PlacePointer> other_fields;  // Of the input, on which the statement also depends.
  size_t agreeing = 0;                     // For two strings: how many first bytes are right.
  bool is_of_size = false;                 // The statement compared only how many items there are.
  double distance = 1;                     // Roughly, how many values would have to change.
};

struct Diagnosis {
  // In the order of evaluation. Empty if the query's rule has no body that fails.
  std::vector<Mismatch> mismatches;
  // The item of a rule's value, such as a container, against which they were found. May be null.
  PlacePointer chosen;
  double distance = 0;
};

// Finds the conditions that made the rule `data.<path>` fail. `identity` is the text of an input
// field that says which item is meant, so that a difference there outweighs most others.
// Throws CannotDecide, and EvaluationError where the query does.
Diagnosis diagnose(const rego::Policy& policy, std::span<const std::string_view> path,
                   const rego::Value& input, const rego::Value& data, std::string_view identity);

// The same for each definition of the rule by itself, in the order of the text.
std::vector<Diagnosis> diagnose_each(const rego::Policy& policy,
                                     std::span<const std::string_view> path,
                                     const rego::Value& input, const rego::Value& data);

}  // namespace verbatim::diagnosis
