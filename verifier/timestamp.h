#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace verbatim::verifier {

using Time = std::chrono::sys_seconds;

Time current_time();

// RFC 3339 with its zone, or a date alone for midnight UTC. Throws BadInput.
Time parse_time(std::string_view text);

// "2026-07-15T14:56:56Z".
std::string format_time(Time time);

}  // namespace verbatim::verifier
