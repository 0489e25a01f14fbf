#include "base/file.h"
#include "base/json.h"
#include "tests/support/expect.h"
#include "tests/support/process.h"

namespace verbatim::testing {
namespace {

const std::string kRego = "package agent_policy\nx := \"'''\\n\"  \n\n";
const std::string kUntidyToml =
    "\xEF\xBB\xBF# note\r\nalgorithm='sha384'\r\nversion='0.1.0'\r\ndata={\"\\u001b \"='abc'}  ";

std::string initdata(std::vector<std::string> arguments, std::string_view input) {
  arguments.insert(arguments.begin(), "initdata");
  const Outcome outcome = run_verbatim(arguments, input);
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  return outcome.out;
}

TEST(Initdata, PackKeepsADocumentByteForByteInEveryFormat) {
  for (const char* format : {"annotation", "toml", "image"}) {
    const std::string packed = initdata({"pack", "-", "--format", format}, kUntidyToml);
    EXPECT_EQ(initdata({"extract", "-"}, packed), kUntidyToml) << format;
    EXPECT_EQ(Json::parse(initdata({"show", "-", "--json"}, packed)).at("form").string(), format);
  }
}

TEST(Initdata, OtherToolsReadWhatPackWrites) {
  const std::string stream =
      run_program({"base64", "-d"}, initdata({"pack", "-"}, kUntidyToml)).out;
  EXPECT_EQ(run_program({"gzip", "-d"}, stream).out, kUntidyToml);
  EXPECT_EQ(stream.substr(3, 5), std::string(5, '\0')) << "no name and no time";

  ASSERT_LT(stream.size(), 256);
  std::string image =
      "initdata" + std::string{static_cast<char>(stream.size())} + std::string(7, '\0') + stream;
  image.resize(512);
  EXPECT_EQ(initdata({"pack", "-", "--format", "image"}, kUntidyToml), image);
}

TEST(Initdata, PackMakesTheSameDocumentOfThePolicyAndFilesInAnyOrder) {
  const TemporaryFolder folder;
  const std::string policy = folder.write("rules", kRego);
  const std::string settings = folder.write("aa.toml", "url = 'x'\r\n");
  const std::string packed =
      initdata({"pack", policy, "--file", settings, "--algorithm", "sha512"}, "");
  EXPECT_EQ(initdata({"pack", "--algorithm", "sha512", "--file", "aa.toml=" + settings, "--file",
                      "policy.rego=-"},
                     kRego),
            packed);
  EXPECT_EQ(Json::parse(initdata({"show", "-", "--json"}, packed)).at("algorithm").string(),
            "sha512");
  EXPECT_EQ(initdata({"extract", "-", "--key", "aa.toml"}, packed), "url = 'x'\r\n");
  EXPECT_EQ(initdata({"extract", "-", "--key", "policy.rego", "-o", folder.path("out")}, packed),
            "");
  EXPECT_EQ(read_file(folder.path("out")), kRego);
}

TEST(Initdata, ShowListsKeysWithEscapes) {
  const std::string sha256_of_abc =
      "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
  const Outcome shown = run_verbatim({"initdata", "show", "-"}, kUntidyToml);
  EXPECT_CONTAINS(shown.out, "  \"\\u{1b} \"       3 bytes, sha256 " + sha256_of_abc);
  EXPECT_CONTAINS(shown.err, "warning: standard input: the text starts with a byte order mark");

  const Json result = Json::parse(initdata({"show", "-", "--json"}, kUntidyToml));
  EXPECT_TRUE(result.at("policy_sha256").is_null());
  EXPECT_EQ(result.at("entries").array().at(0).at("key").string(), "\x1B ");
  EXPECT_EQ(result.at("entries").array().at(0).at("sha256").string(), sha256_of_abc);
}

TEST(Initdata, ARefusalLeavesTheOutputFileAlone) {
  const TemporaryFolder folder;
  const std::string output = folder.write("out", "before");
  const std::string policy = folder.write("policy.rego", kRego);
  const std::string document = folder.write("initdata.toml", kUntidyToml);
  const std::string binary = folder.write("key.der", "a\n\xFF");
  const std::pair<std::vector<std::string>, std::string> cases[] = {
      {{"extract", document, "--key", "policy.rego"}, "there is no key \"policy.rego\""},
      {{"pack"}, "needs SRC"},
      {{"pack", policy, "--file", binary}, "key.der: line 2, column 1: byte 0xff"},
      {{"pack", policy, "--file", policy}, "\"policy.rego\" is given twice"},
      {{"pack", policy, "--file", "=" + policy}, "--file takes KEY=FILE"},
      {{"pack", "-", "--file", "a=-"}, "only once"},
      {{"pack", policy, "--algorithm", "sha-256"}, "not \"sha-256\""},
      {{"pack", policy, "--format", "json"}, "not \"json\""},
      {{"pack", document, "--algorithm", "sha256"}, "byte for byte"},
      {{"pack", document, "--file", policy}, "byte for byte"},
  };
  for (auto [arguments, message] : cases) {
    arguments.insert(arguments.begin(), "initdata");
    arguments.insert(arguments.end(), {"-o", output});
    const Outcome outcome = run_verbatim(arguments, kRego);
    EXPECT_EQ(outcome.exit_code, 2) << message;
    EXPECT_CONTAINS(outcome.err, message);
    EXPECT_EQ(read_file(output), "before");
  }
}

}  // namespace
}  // namespace verbatim::testing
