// A STAND-IN for kata-agent, for tests that cannot have the real one. It finds its init-data and
// policy as the agent does, and serves a few of its ttrpc calls, one at a time.

#include <fcntl.h>
#include <poll.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/reboot.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <filesystem>
#include <iostream>
#include <map>

#include "base/byte_reader.h"
#include "base/file.h"
#include "initdata/disk_image.h"
#include "initdata/document.h"
#include "policy/agent.h"
#include "policy/rego/value_json.h"
#include "tests/guest/stand_in_process.h"
#include "tests/guest/stand_in_quirk.h"

namespace verbatim::testing {
namespace {

namespace fs = std::filesystem;

size_t read_varint(ByteReader& reader) {
  const size_t byte = reader.little_endian<uint8_t>("a varint");
  return byte < 128 ? byte : byte - 128 + (read_varint(reader) << 7);
}

std::string varint(size_t number) {
  return number < 128 ? std::string(1, static_cast<char>(number))
                      : static_cast<char>(number | 128) + varint(number >> 7);
}

std::string field(size_t number, const std::string& bytes) {
  return varint(number << 3 | 2) + varint(bytes.size()) + bytes;
}

// The strings or messages that a protobuf message has under a field's number.
std::vector<std::string> all(std::string_view message, size_t number) {
  std::vector<std::string> found;
  for (ByteReader reader(message); reader.remaining() > 0;) {
    const size_t tag = read_varint(reader);
    const size_t size = read_varint(reader);
    if ((tag & 7) != 2) continue;
    const std::string_view bytes = reader.bytes(size, "a field");
    if (tag >> 3 == number) found.emplace_back(bytes);
  }
  return found;
}

std::string one(std::string_view message, size_t number) {
  const std::vector<std::string> found = all(message, number);
  return found.empty() ? "" : found[0];
}

Json strings(std::string_view message, size_t number) {
  const std::vector<std::string> found = all(message, number);
  return Json::Array(found.begin(), found.end());
}

Json hooks(const std::string& message, size_t number) {
  Json::Array list;
  for (const std::string& hook : all(message, number)) {
    list.emplace_back(Json::Object{{"args", strings(hook, 2)}, {"env", strings(hook, 3)}});
  }
  return list;
}

std::string find_policy() {
  const char* chosen = std::getenv("KATA_AGENT_POLICY_FILE");
  std::string fallback =
      read_file(chosen != nullptr ? chosen : "/etc/kata-opa/default-policy.rego");
  if (has_quirk("open")) fallback = "package agent_policy\nCreateSandboxRequest := true";
  for (const auto& device : fs::directory_iterator("/dev")) {
    const std::string name = device.path().filename();
    if ((!name.starts_with("vd") && !name.starts_with("sd")) || !device.is_block_file()) continue;
    const std::string image = read_file(device.path());
    if (!image.starts_with(initdata::kDiskImageMagic)) continue;
    const std::string document = initdata::read_disk_image(image).document;
    fs::create_directories("/run/confidential-containers/initdata");
    if (!has_quirk("unsaved")) {
      const Descriptor copy(creat("/run/confidential-containers/initdata/initdata.toml", 0644));
      write_all(copy.get(), document);
    }
    if (has_quirk("unapplied")) break;
    const initdata::Entries data = initdata::parse_document(document).data;
    return data.contains("policy.rego") ? data.at("policy.rego") : fallback;
  }
  return fallback;
}

std::string program_for(const std::string& method) {
  const bool bypasses =
      has_quirk("bypass") || (has_quirk("exec-bypass") && method == "ExecProcess");
  return bypasses ? "/proc/self/exe" : fs::read_symlink("/proc/self/exe");
}

class Service {
 public:
  void reap_until_readable(int connection) {
    for (pollfd watched = {connection, POLLIN}; reap(WNOHANG) || poll(&watched, 1, 20) == 0;) {
    }
  }

  std::string call(const std::string& method, const std::string& request) {
    const std::string container = one(request, 1);
    const std::string id = container + "/" + (method == "CreateContainer" ? "" : one(request, 2));
    const std::string folder = "/run/kata-containers/" + container;
    const std::string process =
        method == "CreateContainer" ? one(one(request, 6), 2) : one(request, 4);
    require_allowed(method, strings(process, 5));

    if (method == "CreateContainer" || method == "ExecProcess") {
      fs::create_directories(folder);
      const std::string listed = one(one(request, 6), 6);
      const Json::Object stages = {{"createContainer", hooks(listed, 5)},
                                   {"startContainer", hooks(listed, 6)}};
      processes_[id] =
          start_process(Json::Object{{"hooks", stages}},
                        Json::Object{{"args", strings(process, 4)}, {"env", strings(process, 5)}},
                        method == "ExecProcess" ? "" : folder + "/exec.fifo", program_for(method));
    } else if (method == "StartContainer") {
      write_all(Descriptor(open((folder + "/exec.fifo").c_str(), O_WRONLY)).get(), "!");
    } else if (method == "ReadStdout" || method == "ReadStderr") {
      std::string data(32768, '\0');
      const StandInProcess& from = processes_.at(id);
      const ssize_t size =
          read((method == "ReadStdout" ? from.out : from.err).get(), data.data(), data.size());
      return field(1, data.substr(0, static_cast<size_t>(size)));
    } else if (method == "WaitProcess") {
      return varint(1 << 3) + varint(wait_for(id));
    } else if (method == "RemoveContainer") {
      if (processes_.contains(id)) kill(processes_.extract(id).mapped().pid, SIGKILL);
      fs::remove_all(folder);
    }
    return "";
  }

 private:
  void require_allowed(const std::string& method, const Json& environment) {
    const std::string kind = method.starts_with("ReadStd") ? "ReadStream"
                             : method == "GetGuestDetails" ? "GuestDetails"
                                                           : method;
    const Json process = Json::Object{{"Env", environment}};
    const Json input =
        Json::Object{{"process", process}, {"OCI", Json::Object{{"Process", process}}}};
    std::string prints;
    const rego::Trace trace{[&](uint32_t, std::string_view text) { prints += text; }};
    if (!policy_.decide({kind + "Request", rego::parse_json(input.dump())}, trace).allowed) {
      throw std::runtime_error(kind + "Request is blocked by policy: " + prints);
    }
  }

  bool reap(int options) {
    int status = 0;
    const pid_t pid = waitpid(-1, &status, options);
    if (pid > 0)
      exit_codes_[pid] = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return pid > 0;
  }

  size_t wait_for(const std::string& id) {
    const pid_t pid = processes_.at(id).pid;
    while (!exit_codes_.contains(pid) && reap(0)) {
    }
    processes_.erase(id);
    const int code = exit_codes_.at(pid);
    exit_codes_.erase(pid);
    return static_cast<size_t>(code);
  }

  policy::Agent policy_{rego::Policy(find_policy())};
  std::map<std::string, StandInProcess> processes_;
  std::map<pid_t, int> exit_codes_;
};

[[noreturn]] void serve() {
  for (const auto& [type, path] :
       {std::pair("proc", "/proc"), {"devtmpfs", "/dev"}, {"tmpfs", "/run"}}) {
    if (getpid() == 1 && (fs::is_empty(path) || std::string_view(type) == "devtmpfs"))
      mount(type, path, type, 0, nullptr);
  }
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  static_cast<void>(signal(SIGPIPE, SIG_IGN));
  Service service;
  const sockaddr_un address = {AF_UNIX, "/run/agent.sock"};
  const Descriptor listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0 ||
      listen(listener.get(), 1) != 0) {
    throw std::runtime_error("cannot listen");
  }
  const Descriptor host(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
  while (true) {
    service.reap_until_readable(host.get());
    const std::string header = read_exactly(host.get(), 10);
    const std::string request = read_exactly(host.get(), from_big_endian(header.substr(0, 4)));
    std::string response;
    try {
      response = field(2, service.call(one(request, 2), one(request, 3)));
    } catch (const std::exception& error) {
      constexpr size_t kInternal = 13;
      response = field(1, varint(1 << 3) + varint(kInternal) + field(2, error.what()));
    }
    write_all(host.get(),
              big_endian(response.size()).append(header, 4, 4).append({2, 0}).append(response));
  }
}

}  // namespace
}  // namespace verbatim::testing

int main(int argc, char** argv) {
  try {
    const std::string_view command = argc > 1 ? argv[1] : "";
    if (command == "init") return verbatim::testing::run_init();
    if (command != "--version") verbatim::testing::serve();
    std::cout << "kata-agent version 4.0.0 (a STAND-IN, extra-features: [\"agent-policy\"])\n";
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "stand-in agent: " << error.what() << "\n";
  }
  if (getpid() == 1) reboot(RB_POWER_OFF);
  return 1;
}
