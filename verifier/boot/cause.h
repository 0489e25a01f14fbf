#pragma once

#include <optional>
#include <span>
#include <string>

#include "verifier/boot/guest.h"
#include "verifier/boot/registers.h"
#include "verifier/event_log.h"
#include "verifier/mismatch.h"

namespace verbatim::verifier::boot {

struct Clues {
  const EventLog* log = nullptr;       // Only one that replays to the registers.
  std::optional<std::string> cmdline;  // That the guest is said to have had.
  std::span<const Guest> others;       // Whose inputs the host may have mixed with this one's.
};

// The input that makes `found` differ from `expected`. Each is proved by hashing, and none makes
// evidence acceptable. Where nothing is proved, the id is empty, and the text says what is left.
std::optional<Cause> find_cause(const Registers& found, const Guest& expected, const Clues& clues);

}  // namespace verbatim::verifier::boot
