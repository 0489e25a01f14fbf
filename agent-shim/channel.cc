#include "agent-shim/channel.h"

#include <fcntl.h>
#include <poll.h>

#include "agent-shim/system.h"

namespace verbatim::shim {
namespace {

// A request has at most 4 MiB, and JSON can write a byte as six.
constexpr size_t kMaxDataSize = size_t{32} << 20;
constexpr size_t kMaxFailureSize = size_t{64} << 10;

void append_number(std::string& bytes, size_t number) {
  for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(number >> shift);
}

}  // namespace

Channel::Channel(std::string peer, Descriptor in, Descriptor out, Wait wait)
    : peer_(std::move(peer)), in_(std::move(in)), out_(std::move(out)), wait_(std::move(wait)) {
  for (const int descriptor : {in_.get(), out_.get()}) {
    checked(fcntl(descriptor, F_SETFL, O_NONBLOCK), "use the pipes of " + peer_);
  }
}

void Channel::close() {
  in_ = Descriptor();
  out_ = Descriptor();
}

std::string Channel::read_up_to(size_t size) {
  std::string bytes(size, '\0');
  size_t filled = 0;
  while (filled < size) {
    const ssize_t count = read(in_.get(), bytes.data() + filled, size - filled);
    if (count == 0) break;
    if (count < 0 && errno == EAGAIN) {
      wait_(in_.get(), POLLIN);
    } else {
      filled += static_cast<size_t>(checked(count, "read from " + peer_));
    }
  }
  bytes.resize(filled);
  return bytes;
}

std::string Channel::read_exactly(size_t size) {
  std::string bytes = read_up_to(size);
  if (bytes.size() < size)
    refuse("handshake_ended", peer_ + " left in the middle of the handshake");
  return bytes;
}

uint32_t Channel::read_number() {
  uint32_t number = 0;
  for (const char byte : read_exactly(4)) number = number << 8 | static_cast<unsigned char>(byte);
  return number;
}

Message Channel::receive() {
  const auto type = static_cast<Message::Type>(read_number());
  if (type == Message::Type::kSuccess) return {type};
  if (type == Message::Type::kFailure) return {type, read_up_to(kMaxFailureSize)};
  if (type != Message::Type::kData) refuse("protocol", peer_ + " sent an unknown type of message");
  const size_t size = read_number();
  if (size > kMaxDataSize) refuse("protocol", peer_ + " sent a message that is too long");
  return {type, read_exactly(size)};
}

void Channel::send(const Message& message) {
  std::string bytes;
  append_number(bytes, static_cast<size_t>(message.type));
  if (message.type == Message::Type::kData) append_number(bytes, message.body.size());
  bytes += message.body;
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t count = write(out_.get(), rest.data(), rest.size());
    if (count < 0 && errno == EAGAIN) {
      wait_(out_.get(), POLLOUT);
    } else {
      rest.remove_prefix(static_cast<size_t>(checked(count, "write to " + peer_)));
    }
  }
  if (message.type == Message::Type::kFailure) close();
}

}  // namespace verbatim::shim
