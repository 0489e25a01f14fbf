// What the fuzzers rest on: the meaning of agreement, and the engines' known differences.

#include "base/json.h"
#include "fuzz/regorus.h"
#include "fuzz/target.h"
#include "tests/support/expect.h"

namespace verbatim::fuzz {
namespace {

using namespace testing;
using enum Reply::Status;

TEST(Agreement, EveryOtherOutcomeIsAFinding) {
  const Answer value = {Answer::Kind::kValue, {"a\n"}};
  const Answer refusal = {Answer::Kind::kRefusal, {"gzip_members", "..."}};
  EXPECT_NO_THROW(require_agreement("flate2", value, {kValue, {"a\n"}}));
  EXPECT_NO_THROW(require_agreement("flate2", refusal, {kValue, {"a"}}));
  EXPECT_THROW(require_agreement("flate2", value, {kValue, {"a"}}), Finding);
  EXPECT_THROW(require_agreement("flate2", value, {kError, {"no"}}), Finding);
  EXPECT_THROW(require_agreement("kubectl", value, {kCrash}), Finding);
  EXPECT_THROW(require_agreement("kubectl", value, {kValue, {"a"}}), Finding);
  EXPECT_THROW(require_agreement("toml 1.1", refusal, {kValue, {"a"}}), Finding);
  EXPECT_THROW(require_warning_of_difference("toml 0.5", value, false, {kValue, {"a"}}), Finding);
  EXPECT_THROW(answer_of([]() -> Parts { throw BadInput("reason", "\x1B[2J"); }), Finding);
}

TEST(AgreementDeathTest, NeverDecidingIsAFinding) {
  const auto give_up_often = [] {
    for (int i = 0; i < 200; ++i) {
      require_agreement("any",
                        {i % 9 == 0 ? Answer::Kind::kUndecided : Answer::Kind::kValue, {"a"}},
                        {kValue, {"a"}});
    }
    try {
      require_few_undecided();
    } catch (const Finding&) {
      std::_Exit(7);
    }
  };
  EXPECT_EXIT(give_up_often(), ::testing::ExitedWithCode(7), "");
}

Json::Array engine_differences() {
  return Json::parse(read_shared("engine-differences.json")).array();
}

std::string module_of(const Json& row) { return "package t\n" + row.at("rego").string() + "\n"; }

Answer answer_to(const Json& row) {
  std::optional<rego::Evaluator> evaluator;
  const Answer loaded = answer_of([&] {
    evaluator.emplace(rego::Policy(module_of(row), rego::Dialect::kV1));
    return Parts();
  });
  return evaluator ? query(*evaluator, "t.r", row.at("input").string()) : loaded;
}

TEST(EngineDifferences, EachGetsTheAnswerOfRegorusWithKatasRegex) {
  REQUIRE_SHARED_DATA();
  SKIP_UNLESS(has_oracle(kAgentOracle), "cargo, for scripts/build-oracles");
  const Json::Array rows = engine_differences();
  ASSERT_EQ(rows.size(), 128U);
  for (const Json& row : rows) {
    Reply theirs = agent_oracle().ask({"load", module_of(row), "v1"});
    if (theirs.status == kValue)
      theirs = agent_oracle().ask({"query", "t.r", row.at("input").string()});
    const Answer ours = answer_to(row);
    EXPECT_NE(ours.kind, Answer::Kind::kUndecided) << row.dump();
    EXPECT_NE(theirs.status, kTimeout) << row.dump();
    EXPECT_NO_THROW(require_agreement("regorus", ours, theirs)) << row.dump();
  }
}

// If OPA came to agree with regorus on a row, the advice not to test policies with it would age.
TEST(EngineDifferences, OpaStillGivesItsRecordedAnswers) {
  REQUIRE_SHARED_DATA();
  SKIP_UNLESS(has_oracle(kOpa), "micromamba, for scripts/build-oracles");
  size_t compared = 0;
  size_t differing = 0;
  for (const Json& row : engine_differences()) {
    const std::string& recorded = row.at("opa").string();
    if (recorded != "true" && recorded != "false" && recorded != "undefined") continue;
    EXPECT_EQ(opinion_of_opa(module_of(row), rego::Dialect::kV1, row.at("input").string()),
              recorded)
        << row.dump();
    ++compared;
    differing += answer_to(row).parts[0] != recorded ? 1U : 0U;
  }
  std::cout << "OPA differs from Verbatim on " << differing << " of " << compared << " rows\n";
  EXPECT_GT(differing, 20U);
}

}  // namespace
}  // namespace verbatim::fuzz
