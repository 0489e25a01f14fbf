#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

namespace verbatim::verifier::boot {

inline constexpr unsigned kPcrCount = 24;

// What evidence or a token says that the guest booted. Byte strings are raw.
struct Registers {
  std::string measurement;
  std::optional<std::array<std::string, 4>> rtmrs;  // On TDX.
  std::map<unsigned, std::string> pcrs;             // Of a vTPM.
};

}  // namespace verbatim::verifier::boot
