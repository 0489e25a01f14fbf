#include "verifier/verify.h"

#include <fmt/core.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/escape.h"
#include "cli/commands.h"
#include "cli/gate/expect_arguments.h"
#include "cli/output.h"
#include "cli/parallel.h"
#include "cli/source_argument.h"
#include "cli/trust_arguments.h"
#include "gate/attested.h"
#include "gate/gate.h"
#include "policy/loopholes.h"
#include "verifier/render.h"

namespace verbatim::cli {
namespace {

using Option = std::optional<std::string>;

struct VerifyArguments {
  TrustArguments trust;
  Option initdata;
  Option workload;
  Option gate;
  Option gate_pin;
  ExpectArguments expect;
  bool json = false;
};

void check_usage(const VerifyArguments& arguments) {
  if (arguments.workload && !arguments.initdata && !arguments.gate) {
    throw BadInput("usage",
                   "without --gate, --workload picks from --initdata, which was not given");
  }
  if (arguments.gate_pin && !arguments.gate) throw BadInput("usage", "--gate-pin needs --gate");
  arguments.trust.check_files({arguments.initdata, arguments.expect.file});
}

verifier::Context load_context(const VerifyArguments& arguments) {
  verifier::Context context = arguments.trust.load();
  arguments.expect.load(context, arguments.gate.has_value());
  if (arguments.initdata) {
    context.expected.initdata = load_source(*arguments.initdata, arguments.workload);
    for (const policy::Loophole& loophole :
         policy::find_loopholes(context.expected.initdata->policy)) {
      context.policy_warnings.push_back({loophole.id, loophole.message});
    }
  }
  return context;
}

// With only the workloads that the evidence may be of.
std::optional<gate::State> load_gate(const VerifyArguments& arguments) {
  if (!arguments.gate) return std::nullopt;
  gate::State state = gate::Gate(*arguments.gate, {arguments.gate_pin, /*offline=*/true}).state();
  if (arguments.workload && !arguments.initdata) {
    gate::require_name(*arguments.workload);
    std::erase_if(state.workloads, [&](auto& entry) { return entry.first != arguments.workload; });
  }
  return state;
}

// What to say of one file. Either text may be empty.
struct Answer {
  Exit exit;
  std::string result;
  std::string message;
};

Answer describe(const gate::Attested& attested, const std::string& file,
                const VerifyArguments& arguments) {
  using enum verifier::Verdict;
  const auto& [verification, workloads] = attested;
  const verifier::Verdict verdict = verification.checks.verdict();
  const Exit exit = verdict == kAccepted   ? Exit::kYes
                    : verdict == kRejected ? Exit::kNo
                                           : Exit::kCannotDecide;
  const bool needs_fetch = verdict == kUndecided && verification.lacks_collateral();
  const std::string command = needs_fetch ? arguments.trust.fetch_command(file) : "";
  if (arguments.json) {
    Json::Object json = to_json(verification);
    json.emplace(json.begin(), "file", file);
    if (arguments.gate)
      json.emplace_back("workloads", Json::Array(workloads.begin(), workloads.end()));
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
             const std::optional<gate::State>& trusted, const VerifyArguments& arguments) {
  try {
    const verifier::Evidence evidence = verifier::read_evidence(file);
    return describe(trusted ? verify_against(*trusted, evidence, context)
                            : gate::Attested{verify(evidence, context)},
                    file, arguments);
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
  const std::optional<gate::State> trusted = load_gate(arguments);
  const std::vector<std::string>& files = arguments.trust.evidence;
  std::map<Exit, size_t> counts;
  in_parallel(
      files.size(), "verified",
      [&](size_t index) { return judge(files[index], context, trusted, arguments); },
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
  command.optional("--gate", arguments.gate, "DIR",
                   "Accept only the digests that this gate trusts");
  command.optional("--gate-pin", arguments.gate_pin, "HEX",
                   "Its root, or a transition that it must hold; by default, DIR's own pin");
  command.optional("--workload", arguments.workload, "NAME",
                   "Which one of SRC; or without SRC, of the gate");
  arguments.expect.declare(command);
  command.flag("--json", arguments.json, "Print a line of JSON for each file");
  command.footer(
      "A check that lacks its input leaves the verdict undecided, unless it is skipped.");
}

}  // namespace verbatim::cli
