#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "policy/rego/value.h"

namespace verbatim::policy {

// One reason for a denial. Every string here is already safe on a terminal.
struct Cause {
  std::string field;  // Such as "OCI.Process.Env[5]". Empty if no request could be allowed.
  std::string name;   // What people call that item: a variable's name, or a mount's destination.
  std::string problem;
  rego::Value found;  // Either may be undefined.
  rego::Value wanted;
  bool wanted_is_pattern = false;
  // Where the policy has what it wants, if that is not in the statement.
  std::string wanted_from;
  uint32_t wanted_line = 0;
  // The statement that failed.
  std::string rule;
  std::string statement;
  uint32_t line = 0;
  std::vector<std::string> other_fields;  // Of the request, which the statement also reads.
  std::string change;
};

struct Explanation {
  // The item of policy_data.containers that the request was meant for.
  std::optional<size_t> container;
  std::string container_name;  // Raw bytes.
  std::vector<Cause> causes;
  std::vector<std::string> assumptions;
  std::vector<std::string> notes;
};

// A few lines for people, without a heading.
std::vector<std::string> lines_of(const Explanation& explanation);

// Adds the fields `container`, `container_index`, `causes`, `assumptions` and `notes`.
void add_json(const Explanation& explanation, Json::Object& object);

}  // namespace verbatim::policy
