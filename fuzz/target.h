#pragma once

#include <span>
#include <string>
#include <string_view>

#include "fuzz/agreement.h"
#include "fuzz/grammar.h"

namespace verbatim::fuzz {

// An input is the product's own, such as a policy or a manifest. Generators only propose inputs,
// so a finding can be read as it is, and stays a test when they change.
struct Target {
  std::string_view name;                  // Also of its grammar, and of its folder in corpus/.
  void (*check)(std::string_view input);  // Throws Finding.
  // By default, the grammar's rule `input`.
  std::string (*generator)(const Grammar& grammar, Random& random) = nullptr;
  bool needs_agent_oracle = true;
  bool needs_host_oracle = false;
  bool needs_shared_data = false;
  int inputs_in_tests = 500;

  std::string generate(const Grammar& grammar, Random& random) const {
    return generator != nullptr ? generator(grammar, random) : grammar.expand("input", random);
  }
  // What this machine lacks to run it, or nothing.
  std::string missing() const;
};

std::span<const Target* const> all_targets();

// Each is in the file of its name in targets/.
extern const Target kAllowVar, kBoot, kCmdline, kDenial, kEvidence, kGuard, kInitdata, kJson,
    kManifest, kPipe, kRegex, kRego, kRoundTrip;

// An input of several parts has a line "--" between them. Missing ones are empty.
Parts parts_of(std::string_view input, size_t count = 0);

testing::Oracle& agent_oracle();
testing::Oracle& host_oracle();

}  // namespace verbatim::fuzz
