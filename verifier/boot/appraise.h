#pragma once

#include "verifier/boot/registers.h"
#include "verifier/verify.h"

// The checks of what a guest booted, beyond comparing its registers.
namespace verbatim::verifier::boot {

// Whether each register that `guest` names has that value.
bool fits(const Registers& found, const Guest& guest);

// Makes the guest of `expected.guests` that is nearest to `found` the expected one. Registers of
// two guests are never mixed.
void expect_nearest_guest(const Registers& found, Expectations& expected);

struct Logs {
  const EventLog* given = nullptr;  // By the relying party, who then requires it to replay.
  std::string_view attached;        // By the guest, as text.
};

// Replays the logs, names the cause of a mismatch, and proves and judges the command line.
void appraise(const Registers& found, const Logs& logs, const Expectations& expected,
              Verification& verification);

}  // namespace verbatim::verifier::boot
