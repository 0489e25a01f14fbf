#pragma once

#include <string>
#include <string_view>

namespace verbatim::cli {

// A line of results, on standard output. Throws BadInput if it cannot be written, so that a
// result that was lost never ends in exit 0. The caller escapes untrusted text.
void print_result(std::string_view line);

// A line on standard error, as it is.
void print_aside(std::string_view line);

// "verbatim: ...", on standard error.
void print_message(std::string_view message);

// Whether an -o argument means standard output, as "-" and /dev/stdout do.
bool is_standard_output(const std::string& output);

// Whether it does, and that is a terminal.
bool is_terminal(const std::string& output);

}  // namespace verbatim::cli
