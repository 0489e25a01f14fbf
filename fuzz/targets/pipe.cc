// The bytes that the agent or its child might write to the shim.

#include <fcntl.h>

#include <array>

#include "agent-shim/channel.h"
#include "agent-shim/messages.h"
#include "base/json.h"
#include "fuzz/target.h"

namespace verbatim::fuzz {
namespace {

using shim::Message;

constexpr size_t kPipeSize = 65536;
constexpr std::string_view kSecret = "s3cret";

std::array<Descriptor, 2> make_pipe() {
  std::array<int, 2> ends = {};
  require(pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) == 0, "a pipe can be made");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Json without_environments(const Json& value) {
  if (value.is_array()) {
    Json::Array items;
    for (const Json& item : value.array()) items.push_back(without_environments(item));
    return items;
  }
  if (!value.is_object()) return value;
  Json::Object members;
  for (const auto& [key, member] : value.object()) {
    const bool is_empty = member.is_null() || (member.is_array() && member.array().empty());
    if (key != "env" && !is_empty) members.emplace_back(key, without_environments(member));
  }
  return members;
}

template <typename Mask>
void check_masking(const std::string& body, Mask mask) {
  std::string masked = body;
  const Answer answer = answer_of([&] {
    mask(masked);
    return Parts();
  });
  count("masking", answer.is_value() ? "done" : "refused: " + answer.parts[0]);
  if (answer.is_value()) {
    require_same({without_environments(Json::parse(masked)).dump()},
                 {without_environments(Json::parse(body)).dump()}, "every other field is kept");
  } else {
    require(answer.parts[1].find(kSecret) == std::string::npos, "a refusal quotes no entry");
  }
}

// The stream arrives in pieces, and each message that is read is sent on.
void check(std::string_view input) {
  input = input.substr(0, kPipeSize / 2);
  std::array<Descriptor, 2> in = make_pipe();
  std::array<Descriptor, 2> out = make_pipe();
  std::string_view unsent = input;
  shim::Channel channel("the peer", std::move(in[0]), std::move(out[1]), [&](int, short) {
    const std::string_view piece = unsent.substr(0, 1 + (input.size() + unsent.size()) % 97);
    require(write(in[1].get(), piece.data(), piece.size()) == std::ssize(piece), "a write works");
    unsent.remove_prefix(piece.size());
    if (piece.empty()) in[1] = Descriptor();
  });
  const Answer end = answer_of([&] {
    while (channel.is_open()) {
      const Message message = channel.receive();
      channel.send(message);
      if (message.type != Message::Type::kData) continue;
      check_masking(message.body, shim::mask_process);
      check_masking(message.body, shim::mask_hooks);
    }
    return Parts{"failure"};
  });
  count("the stream", "ends with " + end.parts[0]);
  std::string relayed(input.size() + 1, '\0');
  const ssize_t size = read(out[0].get(), relayed.data(), relayed.size());
  relayed.resize(size < 0 ? 0 : static_cast<size_t>(size));
  require(end.is_value() ? input == relayed : input.starts_with(relayed),
          "messages are written as they were read");
}

std::string generate(const Grammar& grammar, Random& random) {
  std::string stream;
  for (size_t left = random.below(3) + 1; left > 0; --left) {
    const std::string body = grammar.expand("body", random);
    stream += std::string("\0\0\0\3\0\0", 6) + static_cast<char>(body.size() >> 8) +
              static_cast<char>(body.size()) + body + grammar.expand("between", random);
  }
  return stream;
}

}  // namespace

const Target kPipe = {
    .name = "pipe", .check = check, .generator = generate, .needs_agent_oracle = false};

}  // namespace verbatim::fuzz
