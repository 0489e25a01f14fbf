// `measure`, against sev-snp-measure on small inputs and against `openssl dgst` on a large initrd.

#include "bench/programs.h"
#include "tests/support/measurement_cases.h"
#include "tests/support/oracle.h"

namespace verbatim::bench {
namespace {

using namespace testing;

void time_measure(State& state, std::string_view program, bool is_large) {
  const MeasurementCase test = measurement_case("snp/whole-files");
  const TemporaryFolder folder;
  const std::string initrd = is_large ? folder.path("initrd") : test.path("initrd");
  // Another process writes it, since a child's peak memory starts from this one's.
  if (is_large) run_program({"dd", "if=/dev/urandom", "of=" + initrd, "bs=1M", "count=256"});
  const Words shared = {"--kernel", test.path("kernel"), "--initrd", initrd, "--vcpus",
                        "2",        "--vcpu-type",       "EPYC-v4"};
  const Words ours = Words{build_path("bin/verbatim"), "measure",   "--tee", "snp", "--firmware",
                           test.path("firmware"),      "--cmdline", "quiet"} +
                     shared;
  const Words theirs = Words{oracle_path(kSevSnpMeasure), "--mode",   "snp",  "--ovmf",
                             test.path("firmware"),       "--append", "quiet"} +
                       shared;
  if (program == "openssl") return time_program(state, {"openssl", "dgst", "-sha256", initrd}, 0);
  const std::string answer = run_program(theirs).out;
  if (require(state, !answer.empty() && run_program(ours).out.find(answer) != std::string::npos,
              "the two differ")) {
    time_program(state, program == "verbatim" ? ours : theirs, 0);
  }
}

const bool kAdded = [] {
  for (const char* program : {"verbatim", "sev-snp-measure"}) {
    add(std::string("measure/small/") + program,
        [=](State& state) { time_measure(state, program, false); });
  }
  for (const char* program : {"verbatim", "openssl"}) {
    add(std::string("measure/256MB/") + program,
        [=](State& state) { time_measure(state, program, true); });
  }
  return true;
}();

}  // namespace
}  // namespace verbatim::bench
