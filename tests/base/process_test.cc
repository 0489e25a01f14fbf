#include "base/process.h"

#include "tests/support/expect.h"

namespace verbatim::testing {
namespace {

using std::chrono::milliseconds;

std::string limit_reached(const Program& program) {
  return refusal<CannotDecide>([&] { return program.run(); }).reason();
}

TEST(Program, GetsItsInputEnvironmentAndFolder) {
  const Finished finished = Program{.words = {"sh", "-c", "cat; pwd; echo \"$HOME\" >&2; exit 7"},
                                    .input = "in\n",
                                    .environment = environment_with({"HOME= x"}),
                                    .folder = "/"}
                                .run();
  EXPECT_EQ(finished.exit_code, 7);
  EXPECT_EQ(finished.out, "in\n/\n");
  EXPECT_EQ(finished.err, " x\n");
}

TEST(Program, CarriesMoreThanAPipeHolds) {
  const std::string bytes(1 << 20, 'x');
  EXPECT_EQ(Program({{"cat"}, bytes}).output(), bytes);
}

TEST(Program, IsStoppedAtItsDeadline) {
  for (const char* script : {"exec sleep 600", "trap '' TERM; exec sleep 600 >&- 2>&-"}) {
    EXPECT_EQ(limit_reached({.words = {"sh", "-c", script}, .deadline = milliseconds(200)}),
              "program_failed");
  }
}

TEST(Program, IsStoppedWhenItPrintsTooMuch) {
  EXPECT_EQ(limit_reached({.words = {"yes"}, .max_output = 1000}), "program_failed");
}

TEST(Program, NamesTheCauseOfAFailure) {
  const Program failing = {{"sh", "-c", R"(printf 'one\r\n\ntwo\n' >&2; exit 1)"}};
  EXPECT_STREQ(refusal<CannotDecide>([&] { return failing.output(); }).what(),
               "sh failed: one two");
  EXPECT_EQ(refusal([] { return Program{{"/no/such/program"}}.run(); }).reason(), "cannot_run");
}

TEST(Dialogue, WaitsForAnAnswerUntilItsDeadline) {
  EXPECT_EQ(Dialogue({{"cat"}}).ask("hello"), "hello");
  Dialogue silent({.words = {"sleep", "600"}, .deadline = milliseconds(100)});
  EXPECT_EQ(refusal<CannotDecide>([&] { return silent.ask("hello"); }).reason(), "program_failed");
}

}  // namespace
}  // namespace verbatim::testing
