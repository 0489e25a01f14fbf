#include "vm-images/trial/agent_client.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "base/byte_reader.h"
#include "base/escape.h"

namespace verbatim::image {
namespace {

using namespace std::literals;

// Of the sandbox and of its first container. For any other, the agent would need a memory cgroup.
constexpr const char* kName = "trial";

// A message of strings and messages, by field number.
std::string message(std::initializer_list<std::pair<uint32_t, std::string>> fields) {
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  for (const auto& [number, value] : fields) writer.add_bytes(number, value);
  return bytes;
}

std::string bytes_in(const std::string& message, uint32_t number) {
  protozero::pbf_reader reader(message);
  return reader.next(number, protozero::pbf_wire_type::length_delimited) ? reader.get_bytes() : "";
}

// Both a status and WaitProcess's answer have their number first.
bool has_nonzero_code(const std::string& message) {
  protozero::pbf_reader reader(message);
  return reader.next(1, protozero::pbf_wire_type::varint) && reader.get_int64() != 0;
}

std::string encode(const AgentClient::Process& process) {
  std::string bytes = message({{3, ""}, {6, "/"}, {7, ""}});  // User, Cwd, Capabilities
  for (const std::string& argument : process.arguments) bytes += message({{4, argument}});
  for (const std::string& entry : process.environment) bytes += message({{5, entry}});
  return bytes;
}

std::string big_endian(size_t number) {
  const uint32_t swapped = htonl(static_cast<uint32_t>(number));
  return {reinterpret_cast<const char*>(&swapped), sizeof(swapped)};
}

[[noreturn]] void refuse_silence() { throw BadInput("agent_differs", "it gave no answer"); }

}  // namespace

std::optional<AgentClient> AgentClient::connect(Sandbox& sandbox) {
  for (; !sandbox.has_ended(); sandbox.wait(-1, 2ms)) {
    const Descriptor file = sandbox.find(kAgentSocket);
    if (!file) continue;
    sockaddr_un address = {AF_UNIX};
    fmt::format("/proc/self/fd/{}", file.get()).copy(address.sun_path, sizeof address.sun_path - 1);
    Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (::connect(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof(address)) == 0) {
      return AgentClient(sandbox, std::move(socket));
    }
  }
  return std::nullopt;
}

void AgentClient::create_sandbox() { call("CreateSandbox", message({{1, kName}, {5, kName}})); }

void AgentClient::start_container(const Process& process) {
  // Without a mount namespace, whose devices would need real privilege.
  const std::string spec = message({{1, "1.0.2"},
                                    {2, encode(process)},
                                    {3, message({{1, "/trial"}})},                 // Root
                                    {8, message({{6, message({{1, "ipc"}})}})}});  // Namespaces
  call("CreateContainer", message({{1, kName}, {2, kName}, {6, spec}}));
  call("StartContainer", message({{1, kName}}));
}

void AgentClient::exec(const std::string& name, const Process& process) {
  call("ExecProcess", message({{1, kName}, {2, name}, {4, encode(process)}}));
}

bool AgentClient::succeeds(const std::string& name) {
  return !has_nonzero_code(call("WaitProcess", message({{1, kName}, {2, name}})));
}

std::string AgentClient::receive(size_t size) {
  std::string bytes(size, '\0');
  for (size_t filled = 0; filled < size;) {
    if (!sandbox_->wait(socket_.get(), 1min)) refuse_silence();
    const ssize_t count = read(socket_.get(), &bytes[filled], size - filled);
    if (count <= 0) refuse_silence();
    filled += static_cast<size_t>(count);
  }
  return bytes;
}

// A frame has the body's size, a stream's number, a type (1 for a request), flags, and the body.
std::string AgentClient::call(const std::string& method, const std::string& request) {
  constexpr size_t kMaxBodySize = 4 << 20;
  const std::string body = message({{1, "grpc.AgentService"}, {2, method}, {3, request}});
  const std::string frame = big_endian(body.size()) + big_endian(stream_) + "\1\0"s + body;
  stream_ += 2;
  if (send(socket_.get(), frame.data(), frame.size(), MSG_NOSIGNAL) != std::ssize(frame)) {
    refuse_silence();
  }
  const std::string header = receive(10);
  const size_t size = ByteReader(header).big_endian<uint32_t>("the size");
  if (size > kMaxBodySize) refuse_silence();
  const std::string response = receive(size);
  try {
    const std::string status = bytes_in(response, 1);
    if (!has_nonzero_code(status)) return bytes_in(response, 2);
    const std::string cause = bytes_in(status, 2);
    throw Refusal("agent_differs", method + " failed: " + printable(cause.substr(0, 300)));
  } catch (const protozero::exception&) {
    refuse_silence();
  }
}

}  // namespace verbatim::image
