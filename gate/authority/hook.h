#pragma once

#include <string>
#include <string_view>

#include "gate/gate.h"

namespace verbatim::gate {

// Judges a push by `identity`, given as the lines "OLD NEW REF" that a pre-receive hook reads.
// Anyone may use their own proposal slots. Only approvers and executors may write anything else,
// and only what `approve` and `accept` would have written. Throws unless all of it is allowed.
void check_push(Gate& gate, std::string_view updates, const std::string& identity, Time now);

}  // namespace verbatim::gate
