#pragma once

#include <string>
#include <string_view>

#include "fuzz/agreement.h"
#include "policy/rego/evaluator.h"

// For the targets that compare the evaluator with regorus.
namespace verbatim::fuzz {

// As the oracle writes a value. Unlike JSON, it tells a set from an array, and a key's type.
std::string typed_text(const rego::Value& value);

// The value at `data.<path>`, then each print as the agent words it. Throws Finding if the value
// is another without prints, when the evaluator takes its shortcuts.
Answer query(rego::Evaluator& evaluator, std::string_view path, std::string_view input);

// What OPA makes of `data.t.r`: a value as JSON, "undefined" or "error".
std::string opinion_of_opa(std::string_view policy, rego::Dialect dialect, std::string_view input);

}  // namespace verbatim::fuzz
