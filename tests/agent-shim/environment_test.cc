#include "agent-shim/environment.h"

#include <pwd.h>

#include "cli/home.h"
#include "tests/support/expect.h"

namespace verbatim::testing {
namespace {

using namespace std::literals;
using Entries = std::vector<std::string>;

TEST(Environment, KeepsEveryByteAndTheOrder) {
  const Entries entries = {
      "Z= v\n", " =key of one space", "A=1", "A =2", "\u00A0=\u2003", "E=", "Q===", "B=\xFF"};
  EXPECT_EQ(shim::exact_environment(entries), entries);
}

TEST(Environment, ARepeatedNameKeepsItsFirstPlaceAndLastValue) {
  EXPECT_EQ(shim::exact_environment(Entries{"A=1", "B=2", "A=3", "A="}), (Entries{"A=", "B=2"}));
}

TEST(Environment, RefusesWhatExecveCannotCarryWithoutShowingIt) {
  const std::string longest = "K=secret" + std::string(shim::kMaxEntrySize - 8, 'x');
  EXPECT_EQ(shim::exact_environment(Entries{longest}).at(0).size(), 131'071U);

  const std::pair<std::string, const char*> cases[] = {
      {"K=secret\0"s, "env_nul"}, {"secret\0=v"s, "env_nul"},    {"secret", "env_no_equals"},
      {"", "env_no_equals"},      {"=secret", "env_empty_name"}, {longest + "x", "env_too_long"}};
  for (const auto& [entry, reason] : cases) {
    // A later entry of the same name does not excuse it.
    const Entries entries = {"A=1", entry, "K=fine"};
    const BadInput error = refusal([&] { return shim::exact_environment(entries); });
    EXPECT_EQ(error.reason(), reason);
    EXPECT_CONTAINS(error.what(), "entry 2 ");
    EXPECT_FALSE(contains(error.what(), "secret"));
  }
}

TEST(Environment, AddsHomeOnlyWhenAbsent) {
  const auto with_home = [](Entries entries, uid_t uid) {
    cli::add_missing_home(entries, uid);
    return entries;
  };
  EXPECT_EQ(with_home({"HOME="}, 0), Entries{"HOME="});
  EXPECT_EQ(with_home({"HOME =x"}, 0), (Entries{"HOME =x", "HOME="s + getpwuid(0)->pw_dir}));
  EXPECT_EQ(with_home({}, 1'234'567'890), Entries{"HOME=/"});
}

}  // namespace
}  // namespace verbatim::testing
