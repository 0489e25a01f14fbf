#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/digest.h"
#include "base/json.h"

// The TCG's log of what was extended into TDX's RTMRs or a TPM's PCRs, with any events that the
// attestation agent has added. The registers vouch only for the digests and their order. Anyone can
// change an event's type, and its data unless that is what was hashed.
namespace verbatim::verifier {

inline constexpr size_t kMaxEventLogSize = size_t{8} << 20;

struct Event {
  enum class Data { kUnmeasured, kMeasured, kChanged };

  size_t offset;
  std::optional<unsigned> index;  // Of the RTMR or PCR that it extends.
  uint32_t type;
  std::string digest;
  std::string data;
  Data state;

  // "DOMAIN OPERATION CONTENT", for an event of the attestation agent's.
  std::optional<std::string_view> agent_text() const;
};

struct EventLog {
  enum class Kind { kTdx, kTpm };

  Kind kind;
  bool has_boot;  // Otherwise the attestation agent began it, and it has only that agent's events.
  std::vector<Event> events;
  size_t size;                                // Without padding.
  std::map<unsigned, std::string> registers;  // As replayed. Of a TPM, the SHA-256 bank.

  std::string name_of(unsigned index) const;  // "RTMR2" or "PCR 9".
  std::vector<std::string> digests_of(unsigned index) const;
  const Event* first_changed() const;
  // One that GRUB or td-shim logged as text. Its digest fits, but its label is not authentic.
  std::optional<std::string> claimed_cmdline() const;
};

bool is_event_log(std::string_view bytes);

// Raw, or in base64 as the attestation agent sends it. Throws BadInput.
EventLog parse_event_log(std::string_view file);

// What a register holds after these digests, from zero.
std::string replay(HashAlgorithm algorithm, const std::vector<std::string>& digests);

// For programs, which rely on every name in them.
Json::Object fields_of(const EventLog& log);
Json::Array events_json(const EventLog& log);

}  // namespace verbatim::verifier
