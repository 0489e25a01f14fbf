#include "tests/support/expect.h"
#include "tests/support/process.h"

namespace verbatim::testing {
namespace {

// Each is a folder of ../shared/data/cases/, with an input, a command and its right result.
TEST(SharedCases, GiveTheirRightResults) {
  REQUIRE_SHARED_DATA();
  const Outcome outcome = run_program({"env",
                                       "VERBATIM_BIN=" + build_path("bin"),
                                       "python3",
                                       shared_path("../run-cases"),
                                       shared_path("cases"),
                                       "advisory-copyfile-symlink",
                                       "cdh-settings-broken",
                                       "cdh-settings-good",
                                       "cdh-settings-no-image-policy",
                                       "explain-colour",
                                       "explain-exec-no-prints",
                                       "explain-guest-error",
                                       "explain-two-letter-name",
                                       "explain-wrapped",
                                       "handwritten-any-container",
                                       "handwritten-any-copyfile",
                                       "handwritten-cannot-start",
                                       "image-pinned-by-storage",
                                       "image-unbound-after-harden",
                                       "podname-in-args",
                                       "rego-v0-in-initdata",
                                       "rules-after-4-1",
                                       "tdx-collateral-bundle",
                                       "verify-allow-all"});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
}

}  // namespace
}  // namespace verbatim::testing
