// Approved entries, through the shim's mask and Rust's trim, to delivered bytes. The input is the
// entries. One input in 64 also starts a real process through the shim, under a STAND-IN agent.

#include <algorithm>

#include "agent-shim/messages.h"
#include "base/json.h"
#include "base/utf8.h"
#include "fuzz/target.h"
#include "tests/support/native_guest.h"

namespace verbatim::fuzz {
namespace {

std::string block_of(const Parts& entries) {
  std::string block;
  for (const std::string& entry : entries) block += entry + '\0';
  return block;
}

// The rules of docs/reference/run.md, in the obvious way.
Parts approved_of(const Parts& entries) {
  Parts approved;
  for (const std::string& entry : entries) {
    const std::string name = entry.substr(0, entry.find('=') + 1);
    const auto earlier =
        std::ranges::find_if(approved, [&](const auto& other) { return other.starts_with(name); });
    (earlier == approved.end() ? approved.emplace_back() : *earlier) = entry;
  }
  return approved;
}

bool is_deliverable(const std::string& entry) {
  const size_t equals = entry.find('=');
  return equals != 0 && equals != entry.npos && entry.find('\0') == entry.npos;
}

void check(std::string_view input) {
  const Parts entries = parts_of(utf8::replace_invalid(input));
  const Json process = testing::environment_printer(entries);
  const auto starts = [](std::string_view prefix) {
    return [prefix](const std::string& entry) { return entry.starts_with(prefix); };
  };
  const std::string home =
      std::ranges::any_of(entries, starts("HOME=")) ? "" : block_of({"HOME=/"});
  const Answer delivered = answer_of([&] {
    std::string json = process.dump();
    const shim::MaskedEnvironment environment = shim::mask_process(json);
    const Parts trimmed = agent_oracle().ask({"environment", json}).parts;
    return Parts{environment.unmask(block_of(trimmed) + home, true).value_or("nothing")};
  });
  if (!delivered.is_value()) {
    require(
        !std::ranges::all_of(entries, is_deliverable) || delivered.parts[0] == "env_mask_collision",
        "what execve can carry is delivered");
    return count("Rust's trim", "the shim refuses: " + delivered.parts[0]);
  }
  const Parts approved = {block_of(approved_of(entries)) + home};
  require_same(delivered.parts, approved, "the approved bytes are delivered");
  count("Rust's trim", "exact");

  // The loader would act on its own variables.
  const size_t hash = std::hash<std::string_view>()(input);
  if (hash % 64 != 0 || std::ranges::any_of(entries, starts("LD_"))) return;
  require_same({testing::start_through_shim(process, hash % 128 == 0).out}, approved,
               "a real process gets the approved bytes");
  count("a real process", "exact");
}

}  // namespace

const Target kRoundTrip = {"round_trip", check};

}  // namespace verbatim::fuzz
