#include "cli/output.h"

#include <unistd.h>

#include <cstdio>
#include <string>

#include "base/file.h"

namespace verbatim::cli {

void print_result(std::string_view line) { write_file("-", std::string(line) + '\n'); }

void print_message(std::string_view message) { print_aside("verbatim: " + std::string(message)); }

void print_aside(std::string_view line) {
  const std::string text = std::string(line) + '\n';
  // A failure here has nowhere left to be reported.
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr));
}

bool is_terminal(std::string_view output) { return output == "-" && isatty(STDOUT_FILENO) == 1; }

}  // namespace verbatim::cli
