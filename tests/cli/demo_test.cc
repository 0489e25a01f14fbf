#include "base/file.h"
#include "tests/support/expect.h"
#include "tests/support/process.h"

namespace verbatim::testing {
namespace {

// The script itself fails if any step ends with another exit code than it should.
TEST(Demo, ShowsTheMainJob) {
  const Outcome outcome = run_program({source_path("scripts/demo"), "--bin", build_path("bin")});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
  for (const char* part :
       {"1 of 6        6 of 6", "CreateContainerRequest: denied", "SIMULATED", "failed: chain",
        "INSECURE", "failed: initdata", "pass       strict", "@sha256:004af155",
        "has \"WORKERS=5\" and not \"WORKERS=4\"", "has \"panic=0\" and not \"panic=1\""}) {
    EXPECT_CONTAINS(outcome.out, part);
  }
}

TEST(Demo, ItsChildNoticesAnotherEnvironment) {
  const Outcome outcome =
      run_program({"env", "T_TRAILING_NL=value", build_path("bin/verbatim-show-probe"),
                   source_path("examples/requests.jsonl")});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_CONTAINS(outcome.out, "0 of 6");
}

TEST(Demo, ThePodCarriesTheExamplePolicy) {
  for (const std::string folder : {"examples/", "examples/web/"}) {
    EXPECT_EQ(run_verbatim(
                  {"initdata", "extract", "--key", "policy.rego", source_path(folder + "pod.yaml")})
                  .out,
              read_file(source_path(folder + "policy.rego")));
  }
}

}  // namespace
}  // namespace verbatim::testing
