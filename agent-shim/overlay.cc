#include "agent-shim/overlay.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/wait.h>

#include <array>
#include <climits>
#include <cstdlib>

#include "agent-shim/agent_version.h"
#include "agent-shim/launch.h"
#include "agent-shim/layout.h"
#include "agent-shim/system.h"

namespace verbatim::shim {
namespace {

std::string version_banner(const char* agent) {
  constexpr unsigned kPatienceSeconds = 60;
  auto [output, input] = make_pipe();
  const pid_t child = checked(fork(), "ask for the agent's version");
  if (child == 0) {
    alarm(kPatienceSeconds);
    if (dup2(input.get(), STDOUT_FILENO) >= 0) execl(agent, agent, "--version", nullptr);
    _exit(1);
  }
  input = Descriptor();
  checked(waitpid(child, nullptr, 0), "wait for the agent's version");
  return read_up_to(output, 4096, "the agent's version");
}

}  // namespace

void launch_in_place(char** argv) {
  const char* const path = argv[0];
  const Descriptor agent = open_or_refuse(path, O_PATH);
  require_known_agent(version_banner(path),
                      exists(kAcceptedAgent) ? read_text(kAcceptedAgent) : "");
  enforce_initdata();
  // For each process, the agent runs whatever is at its own path. That is the shim from here on,
  // while the descriptor still leads to the agent.
  checked(mount("/proc/self/exe", path, nullptr, MS_BIND, nullptr), "cover the agent");
  become(agent, argv);
}

void boot_overlay(char** argv) {
  std::string init = "/sbin/init";
  std::array<char, PATH_MAX> target = {};
  checked(realpath(init.c_str(), target.data()) == nullptr ? -1 : 0, "find " + init);
  // In Kata's root without a distribution, /sbin/init leads to /init, which the overlay has taken.
  const bool leads_here = target.data() == read_link("/proc/self/exe");
  if (leads_here) init = "/usr/lib/systemd/systemd";
  argv[0] = init.data();
  // Kata moves the agent to /sbin/init if it is to be process 1.
  if (leads_here || exists("/usr/bin/kata-agent")) {
    if (!leads_here && !std::string_view(target.data()).ends_with("/systemd")) {
      refuse("unknown_init",
             "/sbin/init is neither the agent nor systemd, so it would bypass the shim");
    }
    checked(execv(init.c_str(), argv), "run systemd");
  }
  mount_kernel_file_systems();
  launch_in_place(argv);
}

}  // namespace verbatim::shim
