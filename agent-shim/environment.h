#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace verbatim::shim {

// Linux's MAX_ARG_STRLEN with 4 KiB pages, less the final NUL.
inline constexpr size_t kMaxEntrySize = 131'071;

// The environment that a process must get for the approved `entries`, HOME aside. Nothing is
// trimmed and the order is kept. A repeated name keeps its first place and its last value.
// Throws BadInput for an entry that execve cannot carry. The message gives the entry's position,
// from 1, and none of its bytes, which can be secret.
std::vector<std::string> exact_environment(std::span<const std::string> entries);

bool has_home(std::span<const std::string> environment);

// What comes before the first "=".
inline std::string_view name_of(std::string_view entry) { return entry.substr(0, entry.find('=')); }

}  // namespace verbatim::shim
