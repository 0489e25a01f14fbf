#include "agent-shim/confine.h"

#include <fcntl.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>

#include <memory>

#include "agent-shim/system.h"

namespace verbatim::shim {
namespace {

constexpr int kAllowed[] = {
    SCMP_SYS(read),  SCMP_SYS(write),  SCMP_SYS(pwrite64),        SCMP_SYS(close),
    SCMP_SYS(poll),  SCMP_SYS(ppoll),  SCMP_SYS(wait4),           SCMP_SYS(clock_gettime),
    SCMP_SYS(brk),   SCMP_SYS(munmap), SCMP_SYS(restart_syscall), SCMP_SYS(exit_group),
    SCMP_SYS(futex),  // For the first exception.
};

void require(int result) {
  errno = -result;
  checked(result, "install the seccomp filter");
}

}  // namespace

void confine() {
  // The shim's memory will hold secrets.
  checked(prctl(PR_SET_DUMPABLE, 0), "turn off core dumps");

  const std::unique_ptr<void, void (*)(void*)> filter(seccomp_init(SCMP_ACT_KILL_PROCESS),
                                                      seccomp_release);
  const auto allow_if = [&](int call, scmp_arg_cmp condition) {
    require(seccomp_rule_add_array(filter.get(), SCMP_ACT_ALLOW, call, 1, &condition));
  };
  for (const int call : kAllowed) {
    require(seccomp_rule_add_array(filter.get(), SCMP_ACT_ALLOW, call, 0, nullptr));
  }
  allow_if(SCMP_SYS(mmap), {2, SCMP_CMP_MASKED_EQ, PROT_EXEC, 0});
  allow_if(SCMP_SYS(openat),
           {2, SCMP_CMP_MASKED_EQ, ~scmp_datum_t{O_WRONLY | O_CLOEXEC} & UINT32_MAX, 0});
  for (const scmp_datum_t request : {PTRACE_CONT, PTRACE_LISTEN, PTRACE_DETACH}) {
    allow_if(SCMP_SYS(ptrace), {0, SCMP_CMP_EQ, request});
  }
  require(seccomp_load(filter.get()));
}

}  // namespace verbatim::shim
