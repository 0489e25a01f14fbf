#include "fuzz/target.h"

#include <array>

#include "tests/support/files.h"
#include "tests/support/split.h"

namespace verbatim::fuzz {
namespace {

constexpr int kPatienceSeconds = 10;

}  // namespace

std::string Target::missing() const {
  using namespace testing;
  if (needs_agent_oracle && !has_oracle(kAgentOracle)) return "cargo, for scripts/build-oracles";
  if (needs_host_oracle && !has_oracle(kHostOracle)) return "Go, for scripts/build-oracles";
  return needs_shared_data && !has_shared_data() ? "../shared/data" : "";
}

std::span<const Target* const> all_targets() {
  static constexpr std::array kAll = {&kInitdata,  &kJson, &kRego,     &kRegex,  &kAllowVar,
                                      &kRoundTrip, &kPipe, &kEvidence, &kDenial, &kManifest,
                                      &kGuard,     &kBoot, &kCmdline};
  return kAll;
}

Parts parts_of(std::string_view input, size_t count) {
  const std::vector<std::string_view> views = testing::split(input, "\n--\n");
  Parts parts(views.begin(), views.end());
  if (parts.size() < count) parts.resize(count);
  return parts;
}

testing::Oracle& agent_oracle() {
  static testing::Oracle oracle(testing::kAgentOracle, kPatienceSeconds);
  return oracle;
}

testing::Oracle& host_oracle() {
  static testing::Oracle oracle(testing::kHostOracle, kPatienceSeconds);
  return oracle;
}

}  // namespace verbatim::fuzz
