#include "cli/output.h"

#include <cstdio>
#include <string>

#include "base/file.h"

namespace verbatim::cli {

void print_result(std::string_view line) { write_file("-", std::string(line) + '\n'); }

void print_message(std::string_view message) {
  const std::string line = "verbatim: " + std::string(message) + '\n';
  // A failure here has nowhere left to be reported.
  static_cast<void>(std::fwrite(line.data(), 1, line.size(), stderr));
}

}  // namespace verbatim::cli
