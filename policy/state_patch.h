#pragma once

#include <string>
#include <vector>

#include "policy/rego/limits.h"
#include "policy/rego/value.h"

namespace verbatim::policy {

// A JSON Patch (RFC 6902), by which a policy changes the agent's state.
class StatePatch {
 public:
  // `operations` is plain JSON. Throws BadInput if it is no patch.
  explicit StatePatch(const rego::Value& operations);

  // `document` with all operations applied. Throws BadInput if one fails, or CannotDecide.
  rego::Value applied_to(rego::Value document) const;

 private:
  using Pointer = std::vector<std::string>;
  struct Operation {
    std::string name;
    Pointer path;
    Pointer from;
    rego::Value value;
  };

  static rego::Value apply(const Operation& operation, const rego::Value& document,
                           rego::Budget& budget);

  std::vector<Operation> operations_;
};

}  // namespace verbatim::policy
