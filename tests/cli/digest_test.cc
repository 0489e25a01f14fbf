#include "base/json.h"
#include "tests/support/expect.h"
#include "tests/support/process.h"

namespace verbatim::testing {
namespace {

// `cGFja2FnZSBh` is "package a", and `cGFja2FnZSBi` is "package b".
constexpr std::string_view kTwoPods = R"(kind: List
items:
- {kind: Pod, metadata: {name: a, annotations: {io.katacontainers.config.agent.policy: cGFja2FnZSBh}}}
- {kind: Pod, metadata: {name: "b\e", annotations: {io.katacontainers.config.agent.policy: cGFja2FnZSBi}}}
)";

// The digest according to coreutils.
std::string checksum(const std::string& algorithm, std::string_view bytes) {
  const std::string line = run_program({algorithm + "sum"}, bytes).out;
  return line.substr(0, line.find(' '));
}

TEST(Digest, IsCutOrPaddedForEachTee) {
  for (const std::string algorithm : {"sha256", "sha384", "sha512"}) {
    const std::string document =
        "version = '0.1.0'\nalgorithm = '" + algorithm + "'\ndata.'policy.rego' = 'p'";
    const Outcome outcome = run_verbatim({"digest", "-", "--json"}, document);
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_EQ(outcome.err, "");
    const Json result = Json::parse(outcome.out);
    const std::string expected = checksum(algorithm, document);
    EXPECT_EQ(result.at("algorithm").string(), algorithm);
    EXPECT_EQ(result.at("digest").string(), expected);
    EXPECT_EQ(result.at("host_data").string(), expected.substr(0, 64));
    EXPECT_EQ(result.at("mr_config_id").string(), (expected + std::string(32, '0')).substr(0, 96));
    EXPECT_EQ(result.at("policy_sha256").string(), checksum("sha256", "p"));
  }
}

TEST(Digest, GivesOneResultForEachWorkloadWithNamesEscaped) {
  const Outcome all = run_verbatim({"digest", "-"}, kTwoPods);
  EXPECT_EQ(all.exit_code, 0);
  EXPECT_CONTAINS(all.out, "SNP HOST_DATA   " + checksum("sha256", "package a") + "\n");
  EXPECT_CONTAINS(all.out, "standard input: Pod/b\\u{1b}: bare policy, 9 bytes\n");
  EXPECT_CONTAINS(all.err, "Pod/b\\u{1b}: today's Kata does not measure the policy annotation");

  const Json one =
      Json::parse(run_verbatim({"digest", "-", "--workload", "b\x1B", "--json"}, kTwoPods).out);
  EXPECT_EQ(one.at("digest").string(), checksum("sha256", "package b"));
  EXPECT_EQ(one.at("workload").string(), "Pod/b\x1B");
  EXPECT_EQ(one.at("warnings").array().size(), 1);
}

TEST(Digest, BadInputIsExit2WithFilePlaceAndCauseAndNoResult) {
  const TemporaryFolder folder;
  const std::string path = folder.write("pods.yaml", std::string(kTwoPods) + "- {kind: [Pod]}\n");
  const Outcome outcome = run_verbatim({"digest", path});
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_EQ(outcome.out, "");
  EXPECT_EQ(outcome.err,
            "verbatim: " + path + ": line 5: \"kind\" is a list, but must be a string\n");
}

}  // namespace
}  // namespace verbatim::testing
