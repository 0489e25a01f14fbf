#include "agent-shim/launch.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <climits>
#include <cstdlib>

#include "agent-shim/agent_version.h"
#include "agent-shim/initdata_gate.h"
#include "agent-shim/system.h"
#include "agent-shim/tee.h"
#include "base/descriptor.h"
#include "base/file.h"

namespace verbatim::shim {
namespace {

// The image builder's choices. They are files of the measured image, which the host cannot add.
constexpr const char* kInsecureNoTee = "/etc/verbatim/insecure-no-tee";
constexpr const char* kAcceptedAgent = "/etc/verbatim/accepted-agent";

std::string version_banner(const char* agent) {
  constexpr unsigned kPatienceSeconds = 60;
  std::array<int, 2> ends = {};
  checked(pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  const Descriptor output(ends[0]);
  const pid_t child = checked(fork(), "ask for the agent's version");
  if (child == 0) {
    alarm(kPatienceSeconds);
    if (dup2(ends[1], STDOUT_FILENO) >= 0) execl(agent, agent, "--version", nullptr);
    _exit(1);
  }
  close(ends[1]);
  checked(waitpid(child, nullptr, 0), "wait for the agent's version");
  std::array<char, 4096> banner;
  const ssize_t size =
      checked(read(output.get(), banner.data(), banner.size()), "read the agent's version");
  return {banner.data(), static_cast<size_t>(size)};
}

// The same mounts as the agent's, which then finds them done.
void mount_unless_present(const char* type, const std::string& path, unsigned long flags) {
  create_folders(path);
  struct stat root = {};
  struct stat folder = {};
  checked(stat("/", &root), "examine /");
  checked(stat(path.c_str(), &folder), "examine " + path);
  if (folder.st_dev == root.st_dev)
    checked(mount(type, path.c_str(), type, flags, nullptr), "mount " + path);
}

}  // namespace

void launch(char** argv) {
  const char* const path = argv[0];
  const Descriptor agent(checked(open(path, O_PATH | O_CLOEXEC), std::string("open ") + path));
  require_known_agent(version_banner(path),
                      exists(kAcceptedAgent) ? read_file(kAcceptedAgent) : "");

  if (exists(kInsecureNoTee)) {
    report("INSECURE: this image was built without a TEE, so its init-data is not checked");
  } else {
    pin_initdata(find_measured_disk(read_launch_field()));
  }

  // For each process, the agent runs whatever is at its own path. That is the shim from here on,
  // while the descriptor still leads to the agent.
  checked(mount("/proc/self/exe", path, nullptr, MS_BIND, nullptr), "cover the agent");
  checked(fexecve(agent.get(), argv, environ), "run the agent");
  std::abort();
}

void boot(char** argv) {
  std::string init = "/sbin/init";
  argv[0] = init.data();
  // Kata moves the agent to /sbin/init if it is to be process 1.
  if (exists("/usr/bin/kata-agent")) {
    std::array<char, PATH_MAX> target = {};
    if (realpath(init.c_str(), target.data()) == nullptr ||
        !std::string_view(target.data()).ends_with("/systemd")) {
      refuse("unknown_init",
             "/sbin/init is neither the agent nor systemd, so it would bypass the shim");
    }
    checked(execv(init.c_str(), argv), "run systemd");
  }
  mount_unless_present("proc", "/proc", MS_NOSUID | MS_NODEV | MS_NOEXEC);
  mount_unless_present("sysfs", "/sys", MS_NOSUID | MS_NODEV | MS_NOEXEC);
  mount_unless_present("devtmpfs", "/dev", MS_NOSUID);
  mount_unless_present("tmpfs", "/run", MS_NOSUID | MS_NODEV);
  launch(argv);
}

}  // namespace verbatim::shim
