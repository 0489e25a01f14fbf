// A STAND-IN for the way in which kata-agent starts a process: the re-exec, the handshake, the
// FIFO, hooks and the trim. It makes no namespace or cgroup, and drops no privilege. It shares no
// code with the shim, so that the two can disagree.

#include "tests/guest/stand_in_process.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <cstdlib>
#include <stdexcept>
#include <vector>

#include "base/file.h"
#include "base/utf8.h"
#include "tests/guest/stand_in_quirk.h"

namespace verbatim::testing {
namespace {

constexpr size_t kSuccess = 1;
constexpr size_t kFailure = 2;
constexpr size_t kData = 3;

struct Pipes {
  int in;
  int out;

  void acknowledge() const { write_all(out, big_endian(kSuccess)); }
  void send(const std::string& data) const {
    write_all(out, big_endian(kData) + big_endian(data.size()) + data);
  }

  std::string receive() const {
    const size_t type = from_big_endian(read_exactly(in, 4));
    if (type == kFailure) {
      std::string text;
      for (char byte = 0; read(in, &byte, 1) == 1;) text += byte;
      throw std::runtime_error(text);
    }
    return type == kData ? read_exactly(in, from_big_endian(read_exactly(in, 4))) : "";
  }
};

struct Pipe {
  Descriptor in;
  Descriptor out;

  Pipe() {
    std::array<int, 2> ends = {};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::runtime_error("no pipe");
    in = Descriptor(ends[0]);
    out = Descriptor(ends[1]);
  }
};

void pass_on(const char* name, int descriptor) {
  setenv(name, std::to_string(dup(descriptor)).c_str(), 1);
}

int passed(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? -1 : std::stoi(value);
}

void set_trimmed_environment(const Json& owner) {
  clearenv();
  for (const Json& entry : owner.at("env").array()) {
    const std::string_view text = entry.string();
    const size_t equals = text.find('=');
    if (equals == 0 || equals == text.npos || text.find('\0') != text.npos) continue;
    const std::string name(utf8::trim(text.substr(0, equals)));
    if (name.empty()) std::abort();
    setenv(name.c_str(), std::string(utf8::trim(text.substr(equals + 1))).c_str(), 1);
  }
}

[[noreturn]] void execute(const Json& owner) {
  const Json::Array& arguments = owner.at("args").array();
  std::vector<char*> argv(arguments.size() + 1);
  for (size_t i = 0; i < arguments.size(); ++i)
    argv[i] = const_cast<char*>(arguments[i].string().c_str());
  execvp(arguments.at(0).string().c_str(), argv.data());
  _exit(errno);
}

void run_hooks(const Json& spec, const char* stage) {
  for (const Json& hook : spec.at("hooks").at(stage).array()) {
    const pid_t child = fork();
    if (child == 0) {
      set_trimmed_environment(hook);
      execute(hook);
    }
    waitpid(child, nullptr, 0);
  }
}

[[noreturn]] void become_process(const Pipes& agent, int log, int fifo) {
  const Json spec = Json::parse(agent.receive());
  agent.acknowledge();
  const Json process = Json::parse(agent.receive());
  agent.acknowledge();
  for (int stage = 0; stage < (fifo < 0 ? 2 : 3); ++stage) {
    agent.receive();
    agent.acknowledge();
  }
  agent.receive();
  if (fifo >= 0) run_hooks(spec, "createContainer");
  set_trimmed_environment(process);
  setenv("HOME", "/", /*replace=*/0);
  agent.acknowledge();
  for (const int descriptor : {agent.in, agent.out, log}) close(descriptor);
  if (fifo >= 0) {
    read_file("/proc/self/fd/" + std::to_string(fifo));
    close(fifo);
    run_hooks(spec, "startContainer");
  }
  execute(process);
}

}  // namespace

std::string big_endian(size_t number) {
  return {static_cast<char>(number >> 24), static_cast<char>(number >> 16),
          static_cast<char>(number >> 8), static_cast<char>(number)};
}

size_t from_big_endian(std::string_view bytes) {
  size_t number = 0;
  for (const char byte : bytes) number = number << 8 | static_cast<unsigned char>(byte);
  return number;
}

std::string read_exactly(int descriptor, size_t size) {
  std::string bytes(size, '\0');
  for (size_t at = 0; at < size;) {
    const ssize_t count = read(descriptor, &bytes[at], size - at);
    if (count <= 0) throw std::runtime_error("the other side has gone");
    at += static_cast<size_t>(count);
  }
  return bytes;
}

void write_all(int descriptor, std::string_view bytes) {
  if (write(descriptor, bytes.data(), bytes.size()) != std::ssize(bytes)) {
    throw std::runtime_error("the other side has gone");
  }
}

StandInProcess start_process(const Json& spec, const Json& process, const std::string& fifo,
                             const std::string& program) {
  Pipe up, down, log, out, err;
  if (!fifo.empty()) mkfifo(fifo.c_str(), 0644);
  if (fork() == 0) {
    static_cast<void>(signal(SIGPIPE, SIG_DFL));
    dup2(out.out.get(), STDOUT_FILENO);
    dup2(err.out.get(), STDERR_FILENO);
    pass_on("CRFD_FD", down.in.get());
    pass_on("CWFD_FD", up.out.get());
    pass_on("CLOG_FD", log.out.get());
    if (!fifo.empty()) pass_on("FIFO_FD", open(fifo.c_str(), O_PATH | O_CLOEXEC));
    setenv("INIT", fifo.empty() ? "false" : "true", 1);
    execl(program.c_str(), program.c_str(), "init", nullptr);
    _exit(1);
  }
  for (Descriptor* childs : {&down.in, &up.out, &log.out, &out.out, &err.out})
    *childs = Descriptor();

  const Pipes child{up.in.get(), down.out.get()};
  const pid_t pid = std::stoi(child.receive());
  for (const std::string& data :
       {spec.dump(), process.dump(), std::string("{}"), std::string("{}")}) {
    child.send(data);
    child.receive();
  }
  for (int stage = 0; stage < (fifo.empty() ? 1 : 2); ++stage) {
    child.acknowledge();
    child.receive();
  }
  // Like the agent, wait for the end of the log.
  for (char byte = 0; read(log.in.get(), &byte, 1) > 0;) {
  }
  return {pid, std::move(out.in), std::move(err.in)};
}

int run_init() {
  const Pipes agent{passed("CRFD_FD"), passed("CWFD_FD")};
  const pid_t child = fork();
  if (child == 0) become_process(agent, passed("CLOG_FD"), passed("FIFO_FD"));
  agent.send(std::to_string(child) + (has_quirk("handshake") ? ",v2" : ""));
  return 0;
}

}  // namespace verbatim::testing
