#include "cli/output.h"

#include <unistd.h>

#include <cstdio>
#include <string>

#include "base/file.h"
#include "base/output_path.h"

namespace verbatim::cli {

void print_result(std::string_view line) { write_file("-", std::string(line) + '\n'); }

void print_message(std::string_view message) { print_aside("verbatim: " + std::string(message)); }

void print_aside(std::string_view line) {
  const std::string text = std::string(line) + '\n';
  // A failure here has nowhere left to be reported.
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr));
}

bool is_standard_output(const std::string& output) {
  return resolve_output(output).descriptor == STDOUT_FILENO;
}

bool is_terminal(const std::string& output) {
  return is_standard_output(output) && isatty(STDOUT_FILENO) == 1;
}

}  // namespace verbatim::cli
