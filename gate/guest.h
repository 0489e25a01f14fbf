#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gate/gate.h"
#include "review/meaning.h"
#include "verifier/expectations.h"

// A guest in a gate is a file of expectations, as `measure --write-expect` writes it.
namespace verbatim::gate {

// Whether a file that someone proposes is meant as one. It may still be malformed.
bool is_guest_file(std::string_view bytes);

// The file in the layout that is stored. Throws BadInput.
std::string stored_guest(std::string_view bytes);

// Throws BadInput unless it is in that layout, and its registers are those that its inputs give.
void require_stored_guest(std::string_view content, HashAlgorithm algorithm);

// Lists each guest under `guests`, even if the file has only one. Throws BadInput.
verifier::Expectations parse_guest(std::string_view content);

struct TrustedGuest {
  const Revision* revision;
  verifier::Expectations expected;  // As parse_guest() gives them.
};

// Throws BadInput.
std::vector<TrustedGuest> trusted_guests(Gate& gate, Time time);

// All that the file says, and what is wrong with its guests.
std::vector<review::Topic> topics_of_guest(std::string_view content);
std::vector<verifier::GuestFinding> findings_of_guest(std::string_view content);

}  // namespace verbatim::gate
