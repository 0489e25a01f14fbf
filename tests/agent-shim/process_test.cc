#include <fcntl.h>
#include <poll.h>

#include <array>
#include <functional>

#include "agent-shim/channel.h"
#include "agent-shim/tracer.h"
#include "tests/support/expect.h"

namespace verbatim::testing {
namespace {

using namespace std::literals;
using enum shim::Message::Type;

// A channel that reads what it has written, and waits for 20 ms at most.
class Loop : public ::testing::Test {
 protected:
  shim::Channel connect(std::string_view written, bool then_close) {
    std::array<int, 2> ends = {};
    EXPECT_EQ(pipe(ends.data()), 0);
    EXPECT_EQ(write(ends[1], written.data(), written.size()), std::ssize(written));
    Descriptor out(ends[1]);
    if (then_close) out = Descriptor(open("/dev/null", O_WRONLY));
    return {"the peer", Descriptor(ends[0]), std::move(out),
            [this](int descriptor, short events) { tracer_.wait_for(descriptor, events, 20ms); }};
  }

 private:
  shim::Tracer tracer_;
};

TEST_F(Loop, ReadsEachTypeOfMessage) {
  shim::Channel channel = connect("\0\0\0\1\0\0\0\3\0\0\0\2hi\0\0\0\2why"sv, true);
  EXPECT_EQ(channel.receive().type, kSuccess);
  EXPECT_EQ(channel.receive().body, "hi");
  const shim::Message failure = channel.receive();
  EXPECT_EQ(failure.type, kFailure);
  EXPECT_EQ(failure.body, "why");
}

TEST_F(Loop, RefusesWhatItDoesNotRecognise) {
  const std::pair<std::string_view, const char*> cases[] = {
      {"\0\0\0\4"sv, "protocol"},
      {"\1\0\0\0"sv, "protocol"},
      {"\0\0\0\3\xFF\xFF\xFF\xFF"sv, "protocol"},
      {"\0\0\0\3\0\0\0\2h"sv, "handshake_ended"},
      {""sv, "handshake_ended"}};
  for (const auto& [bytes, reason] : cases) {
    shim::Channel channel = connect(bytes, true);
    EXPECT_EQ(refusal<Error>([&] { return channel.receive(); }).reason(), reason);
  }
}

TEST_F(Loop, NeitherReadingNorWritingWaitsForEver) {
  shim::Channel channel = connect("\0\0"sv, false);
  EXPECT_EQ(refusal<Error>([&] { return channel.receive(); }).reason(), "timeout");
  const shim::Message large = {kData, std::string(size_t{4} << 20, 'x')};
  EXPECT_EQ(refusal<Error>([&] { channel.send(large); }).reason(), "timeout");
}

}  // namespace
}  // namespace verbatim::testing
