// Real processes through the shim's relay and tracer, under a STAND-IN for the agent.

#include "tests/support/expect.h"
#include "tests/support/native_guest.h"

namespace verbatim::testing {
namespace {

using namespace std::literals;

TEST(Relay, AContainerAndItsHooksGetTheirOwnBytes) {
  const Outcome outcome = start_through_shim(environment_printer({"A=1\n", " = ", "HOME=/h "}),
                                             true, {environment_printer({"CREATE= 2"})},
                                             {environment_printer({"START=3\t"})});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_EQ(outcome.out, "CREATE= 2\0START=3\t\0A=1\n\0 = \0HOME=/h \0"sv);
}

TEST(Relay, AnExecGetsItsBytesAndAHome) {
  EXPECT_EQ(start_through_shim(environment_printer({"A=\u00A0"}), false).out,
            "A=\u00A0\0HOME=/\0"sv);
  EXPECT_EQ(start_through_shim(environment_printer({"A=1"}), false).out, "A=1\0HOME=/\0"sv);
}

TEST(Relay, WhatCannotBeDeliveredFailsTheRequestAndNeverRuns) {
  for (const bool is_create : {true, false}) {
    const Outcome outcome = start_through_shim(environment_printer({"A=1", "secret"}), is_create);
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_EQ(outcome.out, "");
    EXPECT_EQ(outcome.err, "verbatim-shim: environment entry 2 has no \"=\"");
  }
}

TEST(Relay, AProgramThatIsMissingEndsWithoutAHang) {
  const Json process = Json::Object{{"args", Json::Array{"/missing"}}, {"env", Json::Array()}};
  const Outcome outcome = start_through_shim(process, false);
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_EQ(outcome.out, "");
}

}  // namespace
}  // namespace verbatim::testing
