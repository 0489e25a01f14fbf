#pragma once

#include <string_view>

namespace verbatim::testing {

// A test makes an agent that departs from Kata's by writing a word over the dots in this program's
// bytes. The trial of `verbatim image add` gives it no other way to be told.
inline bool has_quirk(std::string_view name) {
  static volatile const char kQuirk[] = "STAND-IN QUIRK: ................";
  constexpr size_t kStart = 16;
  for (size_t i = 0; i < name.size(); ++i) {
    if (kQuirk[kStart + i] != name[i]) return false;
  }
  return true;
}

}  // namespace verbatim::testing
