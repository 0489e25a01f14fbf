#include "tests/support/expect.h"
#include "tests/support/process.h"

namespace verbatim::testing {
namespace {

TEST(Usage, HelpAndVersionSucceed) {
  const Outcome help = run_verbatim({"--help"});
  EXPECT_EQ(help.exit_code, 0);
  EXPECT_CONTAINS(help.out, "3 cannot decide");
  EXPECT_TRUE(run_verbatim({"--version"}).out.starts_with("verbatim 0."));
}

TEST(Usage, HelpThatCannotBeWrittenIsAnError) {
  const Outcome outcome =
      run_program({"sh", "-c", "\"$0\" --help >/dev/full", build_path("bin/verbatim")});
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_CONTAINS(outcome.err, "standard output: cannot write");
}

TEST(Usage, AnUnknownArgumentIsExit2AndIsEscaped) {
  const Outcome outcome = run_verbatim({"\x1B[2J"});
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_EQ(outcome.out, "");
  EXPECT_EQ(outcome.err, "verbatim: unexpected argument \"\\u{1b}[2J\"; see `verbatim --help`\n");
}

}  // namespace
}  // namespace verbatim::testing
