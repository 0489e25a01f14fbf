#include "operations/verify.h"

#include <fmt/core.h>

#include <algorithm>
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
#include "gate/gate.h"
#include "operations/verify_with_gate.h"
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
    operations::expect_initdata(load_source(*arguments.initdata, arguments.workload), context);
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
struct Lines {
  Exit exit;
  std::string result;
  std::string message;
};

Lines describe(const operations::Verified& verified, const std::string& file,
               const VerifyArguments& arguments) {
  const auto& [verification, workloads] = verified;
  const Exit exit = verified.answer();
  const bool needs_fetch = exit == Exit::kCannotDecide && verification.lacks_collateral();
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
Lines describe(const Error& error, Exit exit, const std::string& file,
               const VerifyArguments& arguments) {
  Lines lines = {.exit = exit, .message = error.what()};
  const bool is_fleet = arguments.trust.evidence.size() > 1;
  if (exit == Exit::kCannotDecide) lines.message.insert(0, "cannot decide: ");
  if (arguments.json && (is_fleet || exit == Exit::kCannotDecide)) {
    Json::Object json = verifier::to_json(error);
    json.emplace(json.begin(), "file", file);
    lines.result = Json(std::move(json)).dump();
  } else if (is_fleet) {
    lines.result = fmt::format("{}: {}", printable(file),
                               exit == Exit::kBadInput ? "unreadable" : "undecided");
  }
  return lines;
}

Lines judge(const std::string& file, const verifier::Context& context,
            const std::optional<gate::State>& trusted, const VerifyArguments& arguments) {
  try {
    const verifier::Evidence evidence = verifier::read_evidence(file);
    return describe(trusted ? operations::verify_with_gate(evidence, context, *trusted)
                            : operations::verify_evidence(evidence, context),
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
  std::vector<Exit> exits;
  in_parallel(
      files.size(), "verified",
      [&](size_t index) { return judge(files[index], context, trusted, arguments); },
      [&](const Lines& lines) {
        if (!lines.message.empty()) print_message(lines.message);
        if (!lines.result.empty()) print_result(lines.result);
        exits.push_back(lines.exit);
      });
  if (files.size() > 1 && !arguments.json) {
    for (const verifier::Warning& warning : context.policy_warnings) {
      print_result("WARNING: " + warning.message);
    }
    const auto count = [&](Exit exit) { return std::ranges::count(exits, exit); };
    print_result(fmt::format("{} accepted, {} rejected, {} undecided, {} unreadable",
                             count(Exit::kYes), count(Exit::kNo), count(Exit::kCannotDecide),
                             count(Exit::kBadInput)));
  }
  return operations::overall(exits);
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
