#pragma once

#include <string>
#include <string_view>

namespace verbatim {

// Lower-case hexadecimal.
std::string to_hex(std::string_view bytes);

// Takes either case and an optional 0x. Throws BadInput.
std::string from_hex(std::string_view text);

// The value of a hexadecimal digit, or -1.
int hex_digit(char digit);

}  // namespace verbatim
