#include "tests/support/expect.h"
#include "tests/support/process.h"

namespace verbatim::testing {
namespace {

// Each is a folder of ../shared/data/cases/, with an input, a command and its right result.
TEST(SharedCases, GiveTheirRightResults) {
  REQUIRE_SHARED_DATA();
  const Outcome outcome = run_program({"env", "VERBATIM_BIN=" + build_path("bin"), "python3",
                                       shared_path("../run-cases"), shared_path("cases")});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
}

}  // namespace
}  // namespace verbatim::testing
