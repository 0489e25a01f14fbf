#pragma once

#include <string_view>

#include "policy/explain/denial.h"

namespace verbatim::policy {

// Whether `text` has the words with which the agent denies a request.
bool has_message(std::string_view text);

// The request of each such message. If not one can be read, it throws BadInput, or CannotDecide
// for a message that was damaged in copying.
Denials read_messages(std::string_view text);

}  // namespace verbatim::policy
