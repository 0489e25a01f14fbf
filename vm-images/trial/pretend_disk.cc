#include "vm-images/trial/pretend_disk.h"

#include <seccomp.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include <bit>
#include <memory>

#include "agent-shim/layout.h"
#include "base/error.h"

namespace verbatim::image {
namespace {

bool names_the_disk(pid_t process, uint64_t address) {
  const std::string wanted = std::string(shim::kOwnDisk) + '\0';
  std::string path(wanted.size(), '?');
  const iovec local = {path.data(), path.size()};
  const iovec remote = {std::bit_cast<void*>(address), path.size()};
  return process_vm_readv(process, &local, 1, &remote, 1, 0) > 0 && path == wanted;
}

template <typename Status>
bool give(pid_t process, uint64_t address, Status status) {
  const iovec local = {&status, sizeof(status)};
  const iovec remote = {std::bit_cast<void*>(address), sizeof(status)};
  return process_vm_writev(process, &local, 1, &remote, 1, 0) > 0;
}

bool pretend(const seccomp_notif& call) {
  const auto process = static_cast<pid_t>(call.pid);
  const auto* arguments = call.data.args + (call.data.nr == SCMP_SYS(stat) ? 0 : 1);
  if (!names_the_disk(process, arguments[0])) return false;
  constexpr unsigned kMode = S_IFBLK | 0400;
  if (call.data.nr == SCMP_SYS(statx)) {
    using Statx = struct statx;
    return give(process, arguments[3], Statx{.stx_mask = STATX_BASIC_STATS, .stx_mode = kMode});
  }
  using Stat = struct stat;
  return give(process, arguments[1], Stat{.st_mode = kMode});
}

}  // namespace

Descriptor intercept_stat() {
  const std::unique_ptr<void, void (*)(void*)> filter(seccomp_init(SCMP_ACT_ALLOW),
                                                      seccomp_release);
  const auto add = [&](uint32_t action, int call) {
    return seccomp_rule_add_array(filter.get(), action, call, 0, nullptr) == 0;
  };
  // The sandbox's one user may not change its groups, which the agent does for every process.
  if (!add(SCMP_ACT_NOTIFY, SCMP_SYS(stat)) || !add(SCMP_ACT_NOTIFY, SCMP_SYS(newfstatat)) ||
      !add(SCMP_ACT_NOTIFY, SCMP_SYS(statx)) || !add(SCMP_ACT_ERRNO(0), SCMP_SYS(setgroups)) ||
      seccomp_load(filter.get()) != 0) {
    throw CannotDecide("no_sandbox", "this kernel does not take a seccomp filter that notifies");
  }
  return Descriptor(seccomp_notify_fd(filter.get()));
}

void answer_stat(const Descriptor& questions) {
  seccomp_notif call = {};
  // Either fails if the caller has been killed meanwhile.
  if (seccomp_notify_receive(questions.get(), &call) != 0) return;
  seccomp_notif_resp answer = {.id = call.id};
  if (!pretend(call)) answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
  seccomp_notify_respond(questions.get(), &answer);
}

}  // namespace verbatim::image
