#include "base/file.h"
#include "tests/support/expect.h"
#include "tests/support/oracle.h"

namespace verbatim::testing {
namespace {

// Agents up to 3.29 read Rego v0, and later ones v1.
TEST(HardwareTestPolicy, WorksInRegorusAsBothVersionsOfRego) {
  SKIP_UNLESS(has_oracle(kAgentOracle), "cargo, for regorus");
  const std::string policy =
      read_file(source_path("vm-images/hardware/policy.rego")) + R"(approved := {"T=x "})";
  Oracle regorus(kAgentOracle);
  for (const char* dialect : {"v0", "v1"}) {
    ASSERT_EQ(regorus.ask({"load", policy, dialect}).parts, std::vector<std::string>()) << dialect;
    const auto decide = [&](std::string_view request) {
      return regorus.ask({"decide", "ExecProcessRequest", request}).parts.at(0);
    };
    EXPECT_EQ(decide(R"({"process": {"Env": ["T=x "]}})"), "allowed");
    EXPECT_EQ(decide(R"({"process": {"Env": ["T=x"]}})"), "denied");
  }
}

}  // namespace
}  // namespace verbatim::testing
