#include "verifier/verify.h"

#include <fmt/core.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/parallel.h"
#include "cli/source_argument.h"
#include "cli/trust_arguments.h"
#include "policy/loopholes.h"
#include "verifier/render.h"

namespace verbatim::cli {
namespace {

using Option = std::optional<std::string>;

struct VerifyArguments {
  TrustArguments trust;
  Option initdata;
  Option workload;
  Option measurement;
  Option nonce;
  Option expect;
  std::vector<std::string> skip;
  bool azure_vtpm = false;
  bool json = false;
};

void check_usage(const VerifyArguments& arguments) {
  if (arguments.workload && !arguments.initdata) {
    throw BadInput("usage", "--workload picks from --initdata, which was not given");
  }
  arguments.trust.check_files({arguments.initdata, arguments.expect});
}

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

verifier::Expectations load_expectations(const VerifyArguments& arguments) {
  verifier::Expectations expected;
  if (arguments.expect) {
    const std::string file = read_file(*arguments.expect);
    expected =
        within(display_name(*arguments.expect), [&] { return verifier::parse_expectations(file); });
  }
  merge_flag("--measurement", arguments.measurement, verifier::parse_measurement,
             expected.measurement);
  merge_flag("--nonce", arguments.nonce, verifier::parse_nonce, expected.report_data);
  expected.azure_vtpm |= arguments.azure_vtpm;
  if (arguments.initdata) expected.initdata = load_source(*arguments.initdata, arguments.workload);
  return expected;
}

verifier::Context load_context(const VerifyArguments& arguments) {
  verifier::Context context = arguments.trust.load();
  context.expected = load_expectations(arguments);
  for (const std::string& names : arguments.skip) {
    within("--skip", [&] { context.skips.add(names); });
  }
  if (context.expected.initdata) {
    for (const policy::Loophole& loophole :
         policy::find_loopholes(context.expected.initdata->policy)) {
      context.policy_warnings.push_back({loophole.id, loophole.message});
    }
  }
  return context;
}

// What to say of one file. Either text may be empty.
struct Answer {
  Exit exit;
  std::string result;
  std::string message;
};

Answer describe(const verifier::Verification& verification, const std::string& file,
                const VerifyArguments& arguments) {
  using enum verifier::Verdict;
  const verifier::Verdict verdict = verification.checks.verdict();
  const Exit exit = verdict == kAccepted   ? Exit::kYes
                    : verdict == kRejected ? Exit::kNo
                                           : Exit::kCannotDecide;
  const bool needs_fetch = verdict == kUndecided && verification.lacks_collateral();
  const std::string command = needs_fetch ? arguments.trust.fetch_command(file) : "";
  if (arguments.json) {
    Json::Object json = to_json(verification);
    json.emplace(json.begin(), "file", file);
    if (needs_fetch) json.emplace_back("fetch_command", command);
    return {exit, Json(std::move(json)).dump()};
  }
  const bool is_fleet = arguments.trust.evidence.size() > 1;
  std::string text = is_fleet ? to_summary(verification, file) : to_text(verification);
  if (needs_fetch) {
    text += fmt::format("\n{}to get what is missing: {}", is_fleet ? "  " : "", command);
  }
  return {exit, text};
}

// For a file that no check was run on. Programs get a line for it too, unless it is the only file
// and is bad input.
Answer describe(const Error& error, Exit exit, const std::string& file,
                const VerifyArguments& arguments) {
  Answer answer = {.exit = exit, .message = error.what()};
  const bool is_fleet = arguments.trust.evidence.size() > 1;
  if (exit == Exit::kCannotDecide) answer.message.insert(0, "cannot decide: ");
  if (arguments.json && (is_fleet || exit == Exit::kCannotDecide)) {
    Json::Object json = verifier::to_json(error);
    json.emplace(json.begin(), "file", file);
    answer.result = Json(std::move(json)).dump();
  } else if (is_fleet) {
    answer.result = fmt::format("{}: {}", printable(file),
                                exit == Exit::kBadInput ? "unreadable" : "undecided");
  }
  return answer;
}

Answer judge(const std::string& file, const verifier::Context& context,
             const VerifyArguments& arguments) {
  try {
    return describe(verify(verifier::read_evidence(file), context), file, arguments);
  } catch (const BadInput& error) {
    return describe(error, Exit::kBadInput, file, arguments);
  } catch (const CannotDecide& error) {
    return describe(error, Exit::kCannotDecide, file, arguments);
  } catch (const std::exception& error) {
    const Error fault("internal_error", printable(file + ": internal error: " + error.what()));
    return describe(fault, Exit::kCannotDecide, file, arguments);
  }
}

Exit run_verify(const VerifyArguments& arguments) {
  check_usage(arguments);
  const verifier::Context context = load_context(arguments);
  const std::vector<std::string>& files = arguments.trust.evidence;
  std::map<Exit, size_t> counts;
  in_parallel(
      files.size(), "verified",
      [&](size_t index) { return judge(files[index], context, arguments); },
      [&](const Answer& answer) {
        if (!answer.message.empty()) print_message(answer.message);
        if (!answer.result.empty()) print_result(answer.result);
        ++counts[answer.exit];
      });
  if (files.size() > 1 && !arguments.json) {
    for (const verifier::Warning& warning : context.policy_warnings) {
      print_result("WARNING: " + warning.message);
    }
    print_result(fmt::format("{} accepted, {} rejected, {} undecided, {} unreadable",
                             counts[Exit::kYes], counts[Exit::kNo], counts[Exit::kCannotDecide],
                             counts[Exit::kBadInput]));
  }
  for (const Exit exit : {Exit::kBadInput, Exit::kNo, Exit::kCannotDecide}) {
    if (counts[exit] > 0) return exit;
  }
  return Exit::kYes;
}

}  // namespace

void add_verify(Command program) {
  Command command = program.subcommand(
      "verify",
      "Check that genuine SEV-SNP or TDX hardware attests to a policy, without the network");
  VerifyArguments& arguments = command.state(run_verify);
  arguments.trust.declare(command);
  command.optional("--initdata", arguments.initdata, "SRC",
                   "The policy that the guest must be bound to, in any form");
  command.optional("--workload", arguments.workload, "NAME", "Which one, if SRC has several");
  command.optional("--measurement", arguments.measurement, "HEX",
                   "The guest image's launch measurement: MEASUREMENT or MRTD");
  command.optional("--nonce", arguments.nonce, "HEX", "What REPORT_DATA must hold, before zeros");
  command.optional("--expect", arguments.expect, "FILE",
                   "Expected values as JSON; `verbatim inspect --write-expect` starts one");
  command.repeated("--skip", arguments.skip, "CHECK,...",
                   "Any of revocation, tcb, debug, vmpl, measurement, nonce and initdata");
  command.flag("--azure-vtpm", arguments.azure_vtpm,
               "The measurement is Azure's paravisor: take the nonce and init-data from its vTPM");
  command.flag("--json", arguments.json, "Print a line of JSON for each file");
  command.footer(
      "A check that lacks its input leaves the verdict undecided, unless it is skipped.");
}

}  // namespace verbatim::cli
