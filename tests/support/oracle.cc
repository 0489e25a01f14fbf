#include "tests/support/oracle.h"

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <stdexcept>

#include "tests/support/files.h"

namespace verbatim::testing {
namespace {

struct NoReply {
  Reply::Status status;
};

}  // namespace

std::string oracle_path(std::string_view name) {
  return source_path("build/oracle/bin/") + std::string(name);
}

bool has_oracle(std::string_view name) { return access(oracle_path(name).c_str(), X_OK) == 0; }

void Oracle::start() {
  std::array<int, 2> ends = {};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::runtime_error("cannot make a socket pair");
  }
  socket_ = Descriptor(ends[0]);
  const Descriptor theirs(ends[1]);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, theirs.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, theirs.get(), STDOUT_FILENO);
  // A program that asks for all memory must end the oracle, and not the machine.
  std::array<std::string, 4> words = {"sh", "-c", R"(ulimit -d 4000000; exec "$0" 2> /dev/null)",
                                      path_};
  const std::array<char*, 5> argv = {words[0].data(), words[1].data(), words[2].data(),
                                     words[3].data()};
  const bool has_started =
      access(path_.c_str(), X_OK) == 0 &&
      posix_spawnp(&process_, "sh", &actions, nullptr, argv.data(), environ) == 0;
  posix_spawn_file_actions_destroy(&actions);
  if (!has_started) throw std::runtime_error("cannot run " + path_ + "; see scripts/build-oracles");
}

void Oracle::stop() {
  if (process_ == 0) return;
  kill(process_, SIGKILL);
  waitpid(std::exchange(process_, 0), nullptr, 0);
  received_.clear();
}

void Oracle::receive_more() {
  pollfd watched = {socket_.get(), POLLIN};
  // libFuzzer has an alarm.
  if (TEMP_FAILURE_RETRY(poll(&watched, 1, patience_seconds_ * 1000)) == 0)
    throw NoReply{Reply::Status::kTimeout};
  std::array<char, 16384> buffer;
  const ssize_t count = read(socket_.get(), buffer.data(), buffer.size());
  if (count <= 0) throw NoReply{Reply::Status::kCrash};
  received_.append(buffer.data(), static_cast<size_t>(count));
}

size_t Oracle::read_number() {
  while (received_.find('\n') == std::string::npos) receive_more();
  return std::stoul(read_bytes(received_.find('\n') + 1));
}

std::string Oracle::read_bytes(size_t size) {
  while (received_.size() < size) receive_more();
  std::string bytes = received_.substr(0, size);
  received_.erase(0, size);
  return bytes;
}

Reply Oracle::ask(const std::vector<std::string_view>& question) {
  if (process_ == 0) start();
  std::string bytes = std::to_string(question.size()) + '\n';
  for (const std::string_view part : question) {
    bytes.append(std::to_string(part.size())).append("\n").append(part);
  }
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t count = send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) throw std::runtime_error(path_ + " takes no questions");
    if (count > 0) rest.remove_prefix(static_cast<size_t>(count));
  }
  try {
    std::vector<std::string> parts(read_number() - 1);
    const std::string status = read_bytes(read_number());
    for (std::string& part : parts) part = read_bytes(read_number());
    if (status == "crash") throw NoReply{Reply::Status::kCrash};
    return {status == "value" ? Reply::Status::kValue : Reply::Status::kError, std::move(parts)};
  } catch (const NoReply& failure) {
    stop();
    return {failure.status};
  }
}

}  // namespace verbatim::testing
