#include <sys/reboot.h>
#include <unistd.h>

#include <exception>
#include <string_view>

#include "agent-shim/launch.h"
#include "agent-shim/relay.h"
#include "agent-shim/system.h"
#include "base/file.h"

namespace verbatim::shim {
namespace {

constexpr std::string_view kUsage =
    R"(Gives each process of a Kata guest exactly its approved environment.

Usage: verbatim-shim launch AGENT [ARGUMENT...]

Checks the guest's init-data against its TEE, then becomes AGENT. It belongs in a guest image,
where the overlay from vm-images/make-overlay runs it, and needs no arguments as process 1.
)";

int run(int argc, char** argv) {
  if (getpid() == 1) boot(argv);
  const std::string_view command = argc > 1 ? argv[1] : "";
  if (command == "init" && argc == 2) return relay(argv);
  if (command == "launch" && argc > 2) launch(argv + 2);
  if (command != "--version" && command != "--help") {
    refuse("usage", "these arguments are not recognised; see `verbatim-shim --help`");
  }
  write_file("-", command == "--help" ? kUsage : "verbatim-shim " VERBATIM_VERSION "\n");
  return 0;
}

}  // namespace
}  // namespace verbatim::shim

int main(int argc, char** argv) {
  try {
    return verbatim::shim::run(argc, argv);
  } catch (const std::exception& error) {
    verbatim::shim::report(error.what());
  }
  if (getpid() == 1) reboot(RB_POWER_OFF);
  return 2;
}
