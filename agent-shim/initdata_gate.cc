// The agent takes its init-data from the first /dev/vd* or /dev/sd* that starts with the magic. The
// host can change any of its disks after they were checked, or plug in another. So:
//
// - The checked bytes become a disk of the guest's own, and the host's is taken out of /dev.
// - Before the agent uses init-data, it writes it to a file. That file is a FIFO, which blocks the
//   agent until a watcher has seen it read the guest's disk. Its search ends at the first disk with
//   the magic, so it has then taken no other.
// - The policy that the agent starts with, and keeps if it finds no disk, allows nothing.
//
// Nothing depends on timing, which the host controls too. If the watcher dies, the agent waits.

#include "agent-shim/initdata_gate.h"

#include <fcntl.h>
#include <linux/loop.h>
#include <poll.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "agent-shim/layout.h"
#include "agent-shim/system.h"
#include "initdata/disk_image.h"

namespace verbatim::shim {
namespace {

constexpr const char* kImage = "/run/verbatim/initdata.img";
constexpr const char* kCheckedCopy = "/run/verbatim/initdata.toml";
constexpr const char* kGate = "/run/verbatim/gate";
constexpr const char* kEmptyPolicy = "/run/verbatim/allow-nothing.rego";

constexpr int kPatienceMilliseconds = 30'000;

// An agent that reads its settings from a file ignores the variable, so both ways are covered.
void empty_the_default_policy() {
  create_file(kEmptyPolicy, "package agent_policy\n");
  checked(setenv("KATA_AGENT_POLICY_FILE", kEmptyPolicy, 1), "set the default policy");
  if (exists(kDefaultPolicy)) {
    checked(mount(kEmptyPolicy, kDefaultPolicy, nullptr, MS_BIND, nullptr),
            "cover the default policy");
  }
}

// The loop device lasts until the descriptor, and the agent's, are closed.
Descriptor make_own_disk(std::string_view document) {
  create_file(kImage, initdata::make_disk_image(document));
  const Descriptor image = open_or_refuse(kImage, O_RDONLY);
  checked(unlink(kImage), "remove the image's name");
  const int number =
      checked(ioctl(open_or_refuse("/dev/loop-control", O_RDWR).get(), LOOP_CTL_GET_FREE),
              "find a loop device");
  Descriptor loop = open_or_refuse("/dev/loop" + std::to_string(number), O_RDONLY);
  loop_config settings = {};
  settings.fd = static_cast<unsigned>(image.get());
  settings.info.lo_flags = LO_FLAGS_READ_ONLY | LO_FLAGS_AUTOCLEAR;
  checked(ioctl(loop.get(), LOOP_CONFIGURE, &settings), "set up a loop device");
  struct stat device = {};
  checked(fstat(loop.get(), &device), "examine the loop device");
  checked(mknod(kOwnDisk, S_IFBLK | 0400, device.st_rdev), "make the init-data disk");
  return loop;
}

Descriptor watch(const char* path, uint32_t event) {
  Descriptor events(checked(inotify_init1(IN_CLOEXEC), "start inotify"));
  checked(inotify_add_watch(events.get(), path, event), std::string("watch ") + path);
  return events;
}

// Returns the events of the first descriptor.
short wait_for_either(int first, int second, std::string_view cause) {
  std::array<pollfd, 2> watched = {{{first, POLLIN}, {second, POLLIN}}};
  if (checked(poll(watched.data(), watched.size(), kPatienceMilliseconds), "wait") == 0) {
    refuse("timeout", std::string(cause));
  }
  return watched[0].revents;
}

void open_gate_after(const Descriptor& disk_read) {
  constexpr std::string_view kNotTaken = "the agent did not take the measured init-data";
  wait_for_either(disk_read.get(), -1, kNotTaken);
  // The kernel also reports the end of a watch.
  inotify_event event = {};
  checked(read(disk_read.get(), &event, sizeof(event)), "read an inotify event");
  if (event.mask != IN_ACCESS) refuse("initdata_not_taken", std::string(kNotTaken));

  // An agent that is not yet at the FIFO finds a plain file. One that is gets its reader.
  const Descriptor copy_written = watch(kCheckedCopy, IN_CLOSE_WRITE);
  checked(rename(kCheckedCopy, kInitdataFile), "replace the gate");
  const Descriptor gate = open_or_refuse(kGate, O_RDONLY | O_NONBLOCK);
  std::array<char, 4096> discarded;
  while (wait_for_either(gate.get(), copy_written.get(), "the agent did not load its init-data") !=
             0 &&
         read(gate.get(), discarded.data(), discarded.size()) != 0) {
  }
  unlink(kOwnDisk);
  unlink(kGate);
}

[[noreturn]] void run_watcher(const Descriptor& disk_read, pid_t agent) {
  try {
    open_gate_after(disk_read);
  } catch (const Error& error) {
    report(error.what());
    // Nothing can kill process 1.
    agent == 1 ? reboot(RB_POWER_OFF) : kill(agent, SIGKILL);
  }
  _exit(0);
}

}  // namespace

void pin_initdata(const std::optional<MeasuredDisk>& disk) {
  create_folders(kInitdataFolder);
  if (!disk) {
    // Should init-data turn up after all, the agent cannot write it here, and stops.
    checked(mkdir(kInitdataFile, 0), "bar init-data");
    return;
  }
  if (disk->has_policy) empty_the_default_policy();
  checked(unlink(disk->path.c_str()), "hide the host's init-data disk");
  const Descriptor own_disk = make_own_disk(disk->document);
  const Descriptor disk_read = watch(kOwnDisk, IN_ACCESS);
  create_file(kCheckedCopy, disk->document);
  checked(mkfifo(kGate, 0600), "make the gate");
  checked(link(kGate, kInitdataFile), "place the gate");

  const pid_t agent = getpid();
  if (checked(fork(), "start the watcher") == 0) run_watcher(disk_read, agent);
}

}  // namespace verbatim::shim
