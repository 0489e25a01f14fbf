#include "agent-shim/confine.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <csignal>

namespace verbatim::testing {
namespace {

using enum shim::Task;

const ::testing::ExitedWithCode kAllowed(0);
const ::testing::KilledBySignal kKilled(SIGSYS);

// Bare system calls, because the sanitizers' versions make others.
void confined(shim::Task task, long call, long first = 0, long second = 0, long third = 0,
              long fourth = 0) {
  shim::confine(task);
  syscall(call, first, second, third, fourth, 0, 0);
  syscall(SYS_exit_group, 0);
}

TEST(ConfineDeathTest, NoTaskOpensAFileOrReachesAnotherProcess) {
  const auto path = reinterpret_cast<long>("/dev/null");
  for (const shim::Task task : {kInflate, kRelay}) {
    EXPECT_EXIT(confined(task, SYS_mmap, 0, 4096, PROT_READ, MAP_ANONYMOUS), kAllowed, "");
    EXPECT_EXIT(confined(task, SYS_mmap, 0, 4096, PROT_EXEC, MAP_ANONYMOUS), kKilled, "");
    EXPECT_EXIT(confined(task, SYS_mmap, 0, 4096, PROT_READ, MAP_SHARED), kKilled, "");
    EXPECT_EXIT(confined(task, SYS_openat, AT_FDCWD, path, O_WRONLY), kKilled, "");
    EXPECT_EXIT(confined(task, SYS_openat, AT_FDCWD, path, O_RDONLY), kKilled, "");
    EXPECT_EXIT(confined(task, SYS_ptrace, PTRACE_SEIZE), kKilled, "");
    EXPECT_EXIT(confined(task, SYS_socket, AF_UNIX, SOCK_STREAM), kKilled, "");
    EXPECT_EXIT(confined(task, SYS_execve, path), kKilled, "");
  }
}

TEST(ConfineDeathTest, OnlyTheRelayReadsAndPatches) {
  EXPECT_EXIT(confined(kRelay, SYS_ptrace, PTRACE_POKEDATA), kAllowed, "");
  EXPECT_EXIT(confined(kRelay, SYS_read, -1), kAllowed, "");
  EXPECT_EXIT(confined(kInflate, SYS_ptrace, PTRACE_POKEDATA), kKilled, "");
  EXPECT_EXIT(confined(kInflate, SYS_read, -1), kKilled, "");
}

}  // namespace
}  // namespace verbatim::testing
