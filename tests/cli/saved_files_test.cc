// Files as editors and PowerShell save them give the same answers. Measured bytes never change.

#include "base/file.h"
#include "base/text.h"
#include "tests/support/expect.h"
#include "tests/support/process.h"
#include "tests/support/saved.h"

namespace verbatim::testing {
namespace {

void expect_same_however_saved(const Words& command, const std::string& text, int exit_code) {
  const Outcome plain = run_verbatim(command, text);
  ASSERT_EQ(plain.exit_code, exit_code) << plain.err;
  const std::string crlf = replaced(text, "\n", "\r\n");
  for (const std::string& saved : {crlf, "\xEF\xBB\xBF" + crlf, utf16(crlf), text + "\n\n# note\n",
                                   text.substr(0, text.size() - 1)}) {
    const Outcome outcome = run_verbatim(command, saved);
    EXPECT_EQ(outcome.exit_code, exit_code) << outcome.err;
    EXPECT_EQ(outcome.out, plain.out);
  }
}

TEST(SavedFiles, AManifestALogAndADenialGiveTheSameAnswers) {
  const std::string pod = source_path("examples/pod.yaml");
  expect_same_however_saved({"digest", "--json", "-"}, read_file(pod), 0);
  expect_same_however_saved({"eval", "--json", pod, "-"},
                            read_file(source_path("examples/trimmed-request.jsonl")), 1);
  expect_same_however_saved({"explain", "--json", pod, "-"},
                            read_file(source_path("examples/events.txt")), 1);
}

TEST(SavedFiles, ABlockAtTheEndOfAFileHasTheNewlineThatKubectlAdds) {
  const std::string value = run_verbatim({"initdata", "pack", "-"}, "package a").out;
  const std::string pod =
      "kind: Pod\nmetadata:\n  annotations:\n    "
      "io.katacontainers.config.hypervisor.cc_init_data: ";
  EXPECT_CONTAINS(run_verbatim({"digest", "-"}, pod + "|\n      " + value).err,
                  "only Kata's Go shim");
  EXPECT_EQ(run_verbatim({"digest", "-"}, pod + ">-\n      " + value).err, "");
}

TEST(SavedFiles, TooManyDenialsAreRefused) {
  std::string text;
  for (int i = 0; i <= 50'000; ++i) text += "ARequest is blocked by policy\n";
  EXPECT_CONTAINS(run_verbatim({"explain", source_path("examples/pod.yaml"), "-"}, text).err,
                  "over 50000 messages");
}

}  // namespace
}  // namespace verbatim::testing
