#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/request.h"

namespace verbatim::policy {

// A request, as recovered from what a user has.
struct Denial {
  Request request;
  // False if a message shows only some of the request's fields, or none.
  bool is_whole = true;
  // The policy's line that printed the request in the guest, or zero.
  uint32_t printed_at = 0;
  // What had to be guessed to read it.
  std::vector<std::string> guesses;
  // What the guard of `harden --strict` said against it, if anything.
  std::string objection;
  // Of a message without a request: how its prints start. Raw bytes.
  std::string words;
};

struct Denials {
  enum class Form { kMessages, kLog, kBareRequest };

  Form form;
  std::vector<Denial> items;  // At least one. Of a log, all its requests.
  // Why other messages in the same text could not be read.
  std::vector<std::string> unreadable;
};

// Reads the agent's log, one request as JSON, or any text that holds the agent's messages. `kind`
// names a bare request, which is otherwise known by its fields. Throws BadInput, and
// CannotDecide for a message that was damaged in copying.
Denials read_denials(std::string_view bytes, const std::optional<std::string>& kind);

}  // namespace verbatim::policy
