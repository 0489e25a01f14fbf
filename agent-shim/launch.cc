#include "agent-shim/launch.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include <cstdlib>

#include "agent-shim/initdata_gate.h"
#include "agent-shim/layout.h"
#include "agent-shim/system.h"
#include "agent-shim/tee.h"
#include "base/digest.h"
#include "base/hex.h"

namespace verbatim::shim {
namespace {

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

void mount_proc() { mount_unless_present("proc", "/proc", MS_NOSUID | MS_NODEV | MS_NOEXEC); }

void mount_kernel_file_systems() {
  mount_unless_present("sysfs", "/sys", MS_NOSUID | MS_NODEV | MS_NOEXEC);
  mount_unless_present("devtmpfs", "/dev", MS_NOSUID);
  mount_unless_present("tmpfs", "/run", MS_NOSUID | MS_NODEV);
}

std::optional<std::string> place_of_moved_agent() {
  if (!exists("/proc/self/exe")) return std::nullopt;
  std::string path = read_link("/proc/self/exe");
  if (!exists(kAgentTree + path)) return std::nullopt;
  return path;
}

Descriptor open_moved_agent(const std::string& path) {
  // The kernel gives a file's path from the root of its mount, if that mount is attached nowhere.
  // So nothing is mounted over the agent, and nothing can be unmounted to get around the shim.
  const Descriptor tree(checked(open_tree(AT_FDCWD, kAgentTree, OPEN_TREE_CLONE | O_CLOEXEC),
                                std::string("clone ") + kAgentTree));
  const std::string moved = kAgentTree + path;
  Descriptor agent(
      checked(openat(tree.get(), path.c_str() + 1, O_RDONLY | O_CLOEXEC), "open " + moved));
  if (read_link("/proc/self/fd/" + std::to_string(agent.get())) != path) {
    refuse("agent_path", "this kernel would let " + moved + " start processes without the shim");
  }

  struct stat file = {};
  checked(fstat(agent.get(), &file), "examine " + moved);
  const std::string program = read_up_to(agent, static_cast<size_t>(file.st_size), moved);
  if (to_hex(digest(HashAlgorithm::kSha256, program)) + "\n" != read_text(moved + kDigestSuffix)) {
    refuse("unknown_agent", moved + " is not the agent that `verbatim image add` recorded");
  }
  return agent;
}

void enforce_initdata() {
  if (exists(kInsecureNoTee)) {
    report("INSECURE: this image was built without a TEE, so its init-data is not checked");
  } else {
    pin_initdata(find_measured_disk(read_launch_field()));
  }
}

void become(const Descriptor& agent, char** argv) {
  checked(fexecve(agent.get(), argv, environ), "run the agent");
  std::abort();
}

}  // namespace verbatim::shim
