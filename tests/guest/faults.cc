// Faults at exact points of the shim's work, which a test asks for through files in /simulated. The
// linker sends the shim's calls of each function here.

#include <fcntl.h>
#include <linux/ptrace.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

extern "C" {

int __real_fexecve(int program, char* const* argv, char* const* envp);
long __real_ptrace(int request, pid_t pid, void* address, void* data);
ssize_t __real_read(int file, void* bytes, size_t size);
ssize_t __real_write(int file, const void* bytes, size_t size);
}

namespace {

// The number in a file, or 0.
long setting(const char* path) {
  std::array<char, 16> text = {};
  const int file = open(path, O_RDONLY);
  const bool found = __real_read(file, text.data(), text.size() - 1) > 0;
  close(file);
  return found ? std::strtol(text.data(), nullptr, 10) : 0;
}

// Read at the start, since a confined shim can open nothing.
long steps_left = setting("/simulated/die-at-step");
const bool kLosesTheWrite = setting("/simulated/lose-the-write") != 0;

// Once the shim is confined, it is the seccomp filter that kills it for trying.
void die_at_chosen_step() {
  if (--steps_left == 0) static_cast<void>(raise(SIGKILL));
}

}  // namespace

extern "C" {

// What a host could do after the shim has checked its disks, and before the agent reads them.
int __wrap_fexecve(int program, char* const* argv, char* const* envp) {
  if (access("/simulated/before-agent", F_OK) == 0 &&
      // NOLINTNEXTLINE(bugprone-command-processor): the test wrote this script.
      std::system("sh /simulated/before-agent") != 0) {
    return -1;
  }
  return __real_fexecve(program, argv, envp);
}

long __wrap_ptrace(int request, pid_t pid, void* address, void* data) {
  if (request != PTRACE_PEEKDATA) die_at_chosen_step();
  if (request == PTRACE_POKEDATA && kLosesTheWrite) return 0;
  return __real_ptrace(request, pid, address, data);
}

ssize_t __wrap_read(int file, void* bytes, size_t size) {
  die_at_chosen_step();
  return __real_read(file, bytes, size);
}

ssize_t __wrap_write(int file, const void* bytes, size_t size) {
  die_at_chosen_step();
  return __real_write(file, bytes, size);
}
}
