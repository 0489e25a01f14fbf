#include "operations/verify.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/gate/expect_arguments.h"
#include "cli/output.h"
#include "cli/parallel.h"
#include "cli/source_argument.h"
#include "cli/trust_arguments.h"
#include "gate/gate.h"
#include "operations/verify_with_gate.h"
#include "review/waivers.h"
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
  Option event_log;
  Option cmdline;
  Option challenge;
  Option token_key;
  Option baseline;
  bool strict = false;
  bool json = false;
};

void check_usage(const VerifyArguments& arguments) {
  if (arguments.workload && !arguments.initdata && !arguments.gate) {
    throw BadInput("usage",
                   "without --gate, --workload picks from --initdata, which was not given");
  }
  if (arguments.gate_pin && !arguments.gate) throw BadInput("usage", "--gate-pin needs --gate");
  if (arguments.baseline && !arguments.strict) throw BadInput("usage", "--baseline needs --strict");
  if (arguments.event_log && arguments.trust.evidence.size() > 1) {
    throw BadInput("usage", "--event-log is the log of one guest, so give one file of evidence");
  }
  if (arguments.challenge == "")
    throw BadInput("usage", "--challenge is empty; is a shell variable unset?");
  arguments.trust.check_files({arguments.initdata, arguments.expect.file, arguments.event_log,
                               arguments.token_key, arguments.baseline});
}

template <typename Parse>
auto load_file(const Option& path, Parse parse) -> std::optional<decltype(parse(""))> {
  if (!path) return std::nullopt;
  const std::string bytes = read_file(*path, verifier::kMaxEventLogSize);
  return within(display_name(*path), [&] { return parse(bytes); });
}

// All that a verdict depends on, besides the evidence.
struct Rules {
  verifier::Context context;
  std::optional<verifier::EventLog> event_log;
  std::optional<operations::Strict> strict;
  std::optional<gate::Gate> gate;
  std::optional<operations::GateVerifier> gate_verifier;
};

verifier::Context load_context(const VerifyArguments& arguments) {
  verifier::Context context = arguments.trust.load();
  arguments.expect.load(context);
  if (arguments.challenge && context.expected.report_data) {
    throw BadInput("usage", "give either --challenge or a nonce");
  }
  context.expected.challenge = arguments.challenge;
  context.expected.cmdline = arguments.cmdline;
  context.token_key = load_file(arguments.token_key, verifier::parse_token_key);
  if (arguments.initdata) {
    operations::expect_initdata(load_source(*arguments.initdata, arguments.workload), context);
  }
  return context;
}

// What to say of one file. Either text may be empty.
struct Lines {
  Exit exit;
  std::string result;
  std::string message;
};

// `more` is for the JSON.
Lines describe(const operations::Verified& verified, const Json::Object& more,
               const std::string& file, const VerifyArguments& arguments) {
  const verifier::Verification& verification = verified.verification;
  const Exit exit = verified.answer();
  const bool needs_fetch = exit == Exit::kCannotDecide && verification.lacks_collateral();
  const std::string command = needs_fetch ? arguments.trust.fetch_command(file) : "";
  if (arguments.json) {
    Json::Object json = to_json(verification);
    json.emplace(json.begin(), "file", file);
    json.insert(json.end(), more.begin(), more.end());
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

operations::Attestation load_attestation(const std::string& file, const Rules& rules) {
  const std::string bytes = read_file(file, verifier::kMaxEvidenceSize);
  return within(display_name(file), [&] {
    operations::Attestation attestation = operations::parse_attestation(bytes);
    auto* evidence = std::get_if<verifier::Evidence>(&attestation);
    if (evidence != nullptr) evidence->event_log = rules.event_log;
    if (evidence == nullptr && rules.event_log)
      throw BadInput("usage", "--event-log needs evidence, and this is a token");
    return attestation;
  });
}

Lines judge(const std::string& file, const Rules& rules, const VerifyArguments& arguments) {
  try {
    const operations::Attestation attestation = load_attestation(file, rules);
    Json::Object names;
    if (!rules.gate_verifier) {
      const operations::Strict* strict = rules.strict ? &*rules.strict : nullptr;
      return describe(operations::verify_evidence(attestation, rules.context, strict), names, file,
                      arguments);
    }
    const operations::VerifiedByGate verified = rules.gate_verifier->verify(attestation);
    add_names(verified, names);
    return describe(verified, names, file, arguments);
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
  Rules rules = {load_context(arguments),
                 load_file(arguments.event_log, verifier::parse_event_log)};
  const auto baseline = load_file(arguments.baseline, review::read_baseline);
  if (arguments.gate) {
    rules.gate.emplace(*arguments.gate,
                       gate::GateOptions{.pin = arguments.gate_pin, .offline = true});
    rules.gate_verifier.emplace(
        *rules.gate, rules.context,
        operations::GateQuestion{arguments.initdata ? std::nullopt : arguments.workload,
                                 arguments.expect.describe_guest(), arguments.strict, baseline});
  } else if (arguments.strict) {
    rules.strict.emplace(baseline.value_or(policy::audit::Baseline()));
  }
  const std::vector<std::string>& files = arguments.trust.evidence;
  std::vector<Exit> exits;
  in_parallel(
      files.size(), "verified", [&](size_t index) { return judge(files[index], rules, arguments); },
      [&](const Lines& lines) {
        if (!lines.message.empty()) print_message(lines.message);
        if (!lines.result.empty()) print_result(lines.result);
        exits.push_back(lines.exit);
      });
  if (files.size() > 1 && !arguments.json) {
    for (const verifier::Warning& warning : rules.context.policy_warnings) {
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
                   "Accept only the workloads and guests that this gate trusts");
  command.optional("--gate-pin", arguments.gate_pin, "HEX",
                   "Its root, or a head that it has had; by default, DIR's own pin");
  command.optional("--workload", arguments.workload, "NAME",
                   "Which one of SRC; or without SRC, of the gate");
  arguments.expect.declare(command);
  command.optional("--challenge", arguments.challenge, "TEXT",
                   "For a key broker's request or a token: the nonce that was issued");
  command.optional("--event-log", arguments.event_log, "FILE",
                   "TDX's or a vTPM's log, which must replay");
  command.optional("--cmdline", arguments.cmdline, "TEXT",
                   "The kernel's command line, to be compared with the evidence and judged");
  command.optional("--token-key", arguments.token_key, "FILE",
                   "For an EAR token: the key or certificate of your Trustee");
  command.flag("--strict", arguments.strict,
               "The decision to release a key: accept no skipped check, warning or high finding");
  command.optional("--baseline", arguments.baseline, "FILE",
                   "With --strict, waive the findings that FILE names");
  command.flag("--json", arguments.json, "Print a line of JSON for each file");
  command.footer(
      "A check that lacks its input leaves the verdict undecided, unless it is skipped.");
}

}  // namespace verbatim::cli
