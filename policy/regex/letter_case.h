#pragma once

#include <string>
#include <string_view>

namespace verbatim::regex {

// Rust's str::to_lowercase and str::to_uppercase, for valid UTF-8. They throw CannotDecide for a
// character whose mapping is not known to be Rust's.
std::string to_lowercase(std::string_view text);
std::string to_uppercase(std::string_view text);

}  // namespace verbatim::regex
