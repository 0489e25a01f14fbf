#pragma once

#include <string>
#include <string_view>

namespace verbatim::testing {

// As PowerShell's `>` saves it.
inline std::string utf16(std::string_view ascii) {
  std::string bytes = "\xFF\xFE";
  for (const char letter : ascii) bytes += {letter, '\0'};
  return bytes;
}

}  // namespace verbatim::testing
