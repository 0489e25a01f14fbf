#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/descriptor.h"

namespace verbatim::shim {

// One message of the agent's handshake (Kata's rustjail/src/sync.rs). On the wire: the type in 32
// big-endian bits; then for kData a length in the same form and that many bytes, and for kFailure
// text up to the end of the stream.
struct Message {
  enum class Type : uint32_t { kSuccess = 1, kFailure = 2, kData = 3 };

  Type type;
  std::string body;
};

// A pair of pipes to one side of the handshake. Every call throws if that side has gone.
class Channel {
 public:
  // Returns when a descriptor is ready for the poll() events given, or throws.
  using Wait = std::function<void(int descriptor, short events)>;

  // `peer` names the other side in messages.
  Channel(std::string peer, Descriptor in, Descriptor out, Wait wait);

  Message receive();
  // After a failure the channel is closed, which ends that message.
  void send(const Message& message);
  void close();
  bool is_open() const { return static_cast<bool>(out_); }

 private:
  // Fewer than `size` bytes only at the end of the stream.
  std::string read_up_to(size_t size);
  std::string read_exactly(size_t size);
  uint32_t read_number();

  std::string peer_;
  Descriptor in_;
  Descriptor out_;
  Wait wait_;
};

}  // namespace verbatim::shim
