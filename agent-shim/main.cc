#include <sys/reboot.h>
#include <unistd.h>

#include <exception>
#include <string_view>

#include "agent-shim/launch.h"
#include "agent-shim/overlay.h"
#include "agent-shim/relay.h"
#include "agent-shim/system.h"

namespace verbatim::shim {
namespace {

// `verbatim image` knows a shim by the first line.
constexpr std::string_view kUsage =
    R"(Gives each process of a Kata guest exactly its approved environment.

Usage: verbatim-shim launch AGENT [ARGUMENT...]

It belongs in a guest image, where `verbatim image add` puts it in the agent's place. There it
checks the guest's init-data against its TEE, and becomes the agent, with the same arguments.
`launch` does the same for the AGENT of an image that has the overlay.
)";

int run(int argc, char** argv) {
  const bool is_init = getpid() == 1;
  const std::string_view command = argc > 1 && !is_init ? argv[1] : "";
  if (command == "init" && argc == 2) return relay(argv);

  if (is_init) mount_proc();
  if (const std::optional<std::string> path = place_of_moved_agent()) {
    if (is_init) mount_kernel_file_systems();
    const Descriptor agent = open_moved_agent(*path);
    // Asked for its version, the agent serves nothing.
    if (command != "--version" || argc != 2) enforce_initdata();
    become(agent, argv);
  }

  if (is_init) boot_overlay(argv);
  if (command == "launch" && argc > 2) launch_in_place(argv + 2);
  if (command != "--version" && command != "--help") {
    refuse("usage", "these arguments are not recognised; see `verbatim-shim --help`");
  }
  write_all(STDOUT_FILENO, command == "--help" ? kUsage : "verbatim-shim " VERBATIM_VERSION "\n",
            "standard output");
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
