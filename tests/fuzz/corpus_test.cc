// The fuzz targets without libFuzzer: every input that was kept, and some generated ones.

#include <filesystem>

#include "base/escape.h"
#include "base/file.h"
#include "fuzz/target.h"
#include "tests/support/expect.h"

namespace verbatim::fuzz {
namespace {

class Fuzz : public ::testing::TestWithParam<size_t> {};

TEST_P(Fuzz, CorpusAndGeneratedInputsPass) {
  const Target& target = *all_targets()[GetParam()];
  SKIP_UNLESS(target.missing().empty(), target.missing());
  for (const auto& file : std::filesystem::directory_iterator(
           testing::source_path("fuzz/corpus/" + std::string(target.name)))) {
    EXPECT_NO_THROW(target.check(read_file(file.path()))) << file.path();
  }
  const Grammar grammar(target.name);
  Random random(1);
  for (int i = 0; i < target.inputs_in_tests; ++i) {
    const std::string input = target.generate(grammar, random);
    ASSERT_NO_THROW(target.check(input)) << quote(input);
  }
  EXPECT_NO_THROW(require_few_undecided()) << tally();
}

INSTANTIATE_TEST_SUITE_P(, Fuzz, ::testing::Range(size_t{0}, all_targets().size()),
                         [](const auto& row) {
                           return std::string(all_targets()[row.param]->name);
                         });

}  // namespace
}  // namespace verbatim::fuzz
