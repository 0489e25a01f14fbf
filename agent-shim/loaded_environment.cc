// The System V ABI gives a new program this stack, from its stack pointer up:
//
//   argc | argv[0] ... NULL | envp[0] ... NULL | ... | the arguments | the entries | its path | 0
//
// The entries follow each other without a gap, and at least a word follows the last.

#include "agent-shim/loaded_environment.h"

#include <linux/audit.h>
#include <sys/ptrace.h>

#include <bit>
#include <cstring>

#include "agent-shim/system.h"

namespace verbatim::shim {
namespace {

constexpr size_t kWordSize = sizeof(uint64_t);
static_assert(sizeof(long) == kWordSize && std::endian::native == std::endian::little);

}  // namespace

LoadedEnvironment::LoadedEnvironment(pid_t process) : process_(process) {
  __ptrace_syscall_info state = {};
  checked(ptrace(PTRACE_GET_SYSCALL_INFO, process, sizeof(state), &state), "find the stack");
  const bool is_64_bit = (state.arch & __AUDIT_ARCH_64BIT) != 0;
  const auto slot = [&](uint64_t index) -> uint64_t {
    const uint64_t word = peek(state.stack_pointer + index * (is_64_bit ? 8 : 4));
    return is_64_bit ? word : word & UINT32_MAX;
  };
  const uint64_t envp = 1 + slot(0) + 1;
  start_ = slot(envp);
  while (slot(envp + entries_) != 0) ++entries_;
}

uint64_t LoadedEnvironment::peek(uint64_t address) const {
  errno = 0;
  const long word = ptrace(PTRACE_PEEKDATA, process_, address, 0);
  checked(errno == 0 ? 0 : -1, "read the process's memory");
  return static_cast<uint64_t>(word);
}

std::string LoadedEnvironment::read() const {
  std::string block;
  uint64_t word = 0;
  for (size_t left = entries_; left > 0; word >>= 8) {
    if (block.size() % kWordSize == 0) word = peek(start_ + block.size());
    block += static_cast<char>(word);
    if (block.back() == '\0') --left;
  }
  return block;
}

void LoadedEnvironment::overwrite(std::string_view block) const {
  for (size_t at = 0; at < block.size(); at += kWordSize) {
    const uint64_t old = peek(start_ + at);
    uint64_t word = old;
    std::memcpy(&word, &block[at], std::min(kWordSize, block.size() - at));
    if (word == old) continue;
    checked(ptrace(PTRACE_POKEDATA, process_, start_ + at, word), "write the environment");
  }
}

}  // namespace verbatim::shim
