#include "agent-shim/confine.h"

#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>

#include <initializer_list>
#include <memory>

#include "agent-shim/system.h"

namespace verbatim::shim {
namespace {

constexpr int kForEveryTask[] = {
    SCMP_SYS(write), SCMP_SYS(brk), SCMP_SYS(munmap), SCMP_SYS(exit_group),
    SCMP_SYS(futex),  // For the first exception.
};
constexpr int kForRelay[] = {SCMP_SYS(read),           SCMP_SYS(close), SCMP_SYS(poll),
                             SCMP_SYS(ppoll),          SCMP_SYS(wait4), SCMP_SYS(clock_gettime),
                             SCMP_SYS(restart_syscall)};
constexpr scmp_datum_t kPtraceRequests[] = {PTRACE_CONT,     PTRACE_LISTEN,
                                            PTRACE_DETACH,   PTRACE_GET_SYSCALL_INFO,
                                            PTRACE_PEEKDATA, PTRACE_POKEDATA};

void require(int result) {
  errno = -result;
  checked(result, "install the seccomp filter");
}

}  // namespace

void confine(Task task) {
  // The shim's memory will hold secrets.
  checked(prctl(PR_SET_DUMPABLE, 0), "turn off core dumps");

  const std::unique_ptr<void, void (*)(void*)> filter(seccomp_init(SCMP_ACT_KILL_PROCESS),
                                                      seccomp_release);
  const auto allow = [&](int call, std::initializer_list<scmp_arg_cmp> conditions = {}) {
    require(seccomp_rule_add_array(filter.get(), SCMP_ACT_ALLOW, call,
                                   static_cast<unsigned>(conditions.size()), conditions.begin()));
  };
  for (const int call : kForEveryTask) allow(call);
  allow(SCMP_SYS(mmap), {{2, SCMP_CMP_MASKED_EQ, PROT_EXEC, 0},
                         {3, SCMP_CMP_MASKED_EQ, MAP_ANONYMOUS, MAP_ANONYMOUS}});
  if (task == Task::kRelay) {
    for (const int call : kForRelay) allow(call);
    for (const scmp_datum_t request : kPtraceRequests) {
      allow(SCMP_SYS(ptrace), {{0, SCMP_CMP_EQ, request}});
    }
  }
  require(seccomp_load(filter.get()));
}

}  // namespace verbatim::shim
