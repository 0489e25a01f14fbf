// libFuzzer's entry points, for the target that VERBATIM_FUZZ_TARGET names. See scripts/fuzz.

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "fuzz/target.h"
#include "tests/support/files.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace verbatim::fuzz {
namespace {

constexpr int kSkipped = 77;

const Target& choose_target() {
  const char* name = std::getenv("VERBATIM_FUZZ_TARGET");
  for (const Target* target : all_targets()) {
    if (name == nullptr) std::cout << target->name << '\n';
    if (name == nullptr || target->name != name) continue;
    if (target->missing().empty()) return *target;
    std::cerr << "skipped: needs " << target->missing() << '\n';
    std::exit(kSkipped);
  }
  if (name != nullptr) std::cerr << "there is no target of that name\n";
  std::exit(name == nullptr ? 0 : 2);
}

const Target& target() {
  static const Target& chosen = choose_target();
  return chosen;
}

// libFuzzer would write slow and failing inputs to the current folder. A later flag still wins.
void keep_findings_in_the_build(int& argc, char**& argv) {
  const std::string folder = testing::build_path("findings/");
  std::filesystem::create_directories(folder);
  static std::string flag = "-artifact_prefix=" + folder + std::string(target().name) + '-';
  static std::vector<char*> words(argv, argv + argc + 1);
  words.insert(words.begin() + 1, flag.data());
  argv = words.data();
  ++argc;
}

template <typename Action>
void aborting_on_a_finding(const Action& action) {
  try {
    action();
  } catch (const Finding& finding) {
    std::cerr << tally() << "FINDING: " << finding.what() << '\n';
    std::abort();
  }
}

// Half of all inputs are new, a quarter get a piece from the grammar, and the rest are libFuzzer's.
size_t mutate(uint8_t* data, size_t size, size_t max_size, Random random) {
  static const Grammar kGrammar(target().name);
  if (random.one_in(4)) return LLVMFuzzerMutate(data, size, max_size);
  std::string input(data, data + size);
  if (random.one_in(3)) {
    input.replace(random.below(size + 1), random.below(6), kGrammar.fragment(random));
  } else {
    input = target().generate(kGrammar, random);
  }
  input.resize(std::min(input.size(), max_size));
  std::ranges::copy(input, data);
  return input.size();
}

}  // namespace
}  // namespace verbatim::fuzz

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  using namespace verbatim::fuzz;
  keep_findings_in_the_build(*argc, *argv);
  return std::atexit([] {
    aborting_on_a_finding(require_few_undecided);
    std::cerr << tally();
  });
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace verbatim::fuzz;
  aborting_on_a_finding([&] { target().check({reinterpret_cast<const char*>(data), size}); });
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  return verbatim::fuzz::mutate(data, size, max_size, verbatim::fuzz::Random(seed));
}
