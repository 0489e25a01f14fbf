#pragma once

#include <string>
#include <vector>

#include "base/digest.h"
#include "verifier/layout.h"

// SIMULATED files of a boot: only the structures that are measured.
namespace verbatim::testing {

// An EFI program with one section, and with Linux's setup header.
inline std::string simulated_kernel(const std::string& code) {
  using verifier::little_endian;
  const auto u32 = little_endian<uint32_t>;
  return verifier::lay_out(0x400,
                           {{0, "MZ"},
                            {0x3C, u32(0x40)},
                            {0x40, "PE"},
                            {0x46, "\1"},
                            {0x54, "\xA0"},
                            {0x58, "\x0B\x02"},
                            {0x58 + 60, u32(0x400)},
                            {0x58 + 108, u32(6)},
                            {0xF8 + 16, u32(static_cast<uint32_t>(code.size())) + u32(0x400)},
                            {0x202, "HdrS\x0F\x02"},
                            {0x236, "\2"}}) +
         code;
}

// TDX's log, with these digests for each RTMR.
inline std::string simulated_log(const std::vector<std::vector<std::string>>& digests) {
  using verifier::lay_out;
  std::string log = lay_out(
      65, {{4, "\3"}, {28, "\41"}, {32, "Spec ID Event03"}, {56, "\1"}, {60, "\14"}, {62, "\60"}});
  for (uint32_t i = 0; i < digests.size(); ++i) {
    for (const std::string& each : digests[i]) {
      log += lay_out(
          66, {{0, verifier::little_endian(i + 1)}, {4, "\6"}, {8, "\1"}, {12, "\14"}, {14, each}});
    }
  }
  return log;
}

}  // namespace verbatim::testing
