#include "cli/gate/expect_arguments.h"

#include "base/error.h"
#include "base/file.h"

namespace verbatim::cli {
namespace {

using Option = std::optional<std::string>;

// Neither a flag nor the file may quietly overrule the other.
void merge_flag(std::string_view flag, const Option& text, std::string (*parse)(std::string_view),
                Option& expected) {
  if (!text) return;
  within(flag, [&] {
    const std::string value = parse(*text);
    if (expected && expected != value) throw BadInput("usage", "--expect gives another value");
    expected = value;
  });
}

}  // namespace

void ExpectArguments::declare(Command command) {
  command.optional("--measurement", measurement, "HEX",
                   "The guest image's launch measurement: MEASUREMENT or MRTD");
  command.optional("--nonce", nonce, "HEX", "What REPORT_DATA must hold, before zeros");
  command.optional("--expect", file, "FILE",
                   "Expected values as JSON; `verbatim measure --write-expect` writes them");
  command.repeated("--skip", skip, "CHECK,...",
                   "Any of revocation, tcb, debug, vmpl, measurement, nonce and initdata");
  command.flag("--azure-vtpm", azure_vtpm,
               "The measurement is Azure's paravisor: take the nonce and init-data from its vTPM");
}

void ExpectArguments::load(verifier::Context& context) const {
  verifier::Expectations& expected = context.expected;
  if (file) {
    const std::string text = read_file(*file);
    expected = within(display_name(*file), [&] { return verifier::parse_expectations(text); });
  }
  if (measurement && !expected.guests.empty()) {
    throw BadInput("usage", "--measurement: --expect lists its own measurements");
  }
  merge_flag("--measurement", measurement, verifier::parse_measurement, expected.measurement);
  merge_flag("--nonce", nonce, verifier::parse_nonce, expected.report_data);
  expected.azure_vtpm |= azure_vtpm;
  for (const std::string& names : skip) {
    within("--skip", [&] { context.skips.add(names); });
  }
}

}  // namespace verbatim::cli
