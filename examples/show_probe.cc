// The demo's child process. For each T_ variable of a log's last request, it shows the approved
// value, what the stock agent's trim leaves of it, and what the kernel gave this process.

#include <fmt/core.h>

#include <cstdio>
#include <exception>
#include <string>

#include "agent-shim/environment.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/utf8.h"
#include "policy/request_log.h"

namespace verbatim {
namespace {

std::string received(std::string_view environment, std::string_view name) {
  for (size_t end = 0; (end = environment.find('\0')) != environment.npos;) {
    const std::string_view entry = environment.substr(0, end);
    if (entry != name && shim::name_of(entry) == name) return quote(entry.substr(name.size() + 1));
    environment.remove_prefix(end + 1);
  }
  return "nothing";
}

bool show(const std::string& log) {
  const policy::Process process =
      policy::process_of(policy::read_request_log(read_file(log)).back());
  const std::string environment = read_file("/proc/self/environ");
  constexpr const char* kRow = "{:<19}{:<22}{:<14}{}\n";
  fmt::print(kRow, "variable", "approved", "after a trim", "received by this process");
  int total = 0;
  int intact = 0;
  int exact = 0;
  for (const std::string& entry : shim::exact_environment(process.environment)) {
    const std::string_view name = shim::name_of(entry);
    if (!name.starts_with("T_")) continue;
    const std::string_view value = std::string_view(entry).substr(name.size() + 1);
    const std::string got = received(environment, name);
    fmt::print(kRow, printable(name), quote(value), quote(utf8::trim(value)), got);
    ++total;
    intact += utf8::trim(value) == value ? 1 : 0;
    exact += got == quote(value) ? 1 : 0;
  }
  fmt::print(kRow, "exact", "", fmt::format("{} of {}", intact, total),
             fmt::format("{} of {}", exact, total));
  return total > 0 && exact == total;
}

}  // namespace
}  // namespace verbatim

int main(int argc, char** argv) {
  try {
    if (argc == 2) return verbatim::show(argv[1]) ? 0 : 1;
    static_cast<void>(
        std::fputs("usage: verbatim run SRC LOG -- verbatim-show-probe LOG\n", stderr));
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "verbatim-show-probe: %s\n", error.what()));
  }
  return 2;
}
