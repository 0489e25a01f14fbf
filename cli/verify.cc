#include "verifier/verify.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/source_argument.h"
#include "verifier/render.h"

namespace verbatim::cli {
namespace {

using Option = std::optional<std::string>;

struct VerifyArguments {
  std::string evidence;
  Option initdata;
  Option workload;
  std::vector<std::string> collateral;
  Option at;
  Option measurement;
  Option nonce;
  Option expect;
  std::vector<std::string> skip;
  Option insecure_trust_root;
  bool json = false;
};

void check_usage(const VerifyArguments& arguments) {
  if (arguments.workload && !arguments.initdata) {
    throw BadInput("usage", "--workload picks from --initdata, which was not given");
  }
  std::vector<Option> files = {arguments.evidence, arguments.initdata, arguments.expect,
                               arguments.insecure_trust_root};
  files.insert(files.end(), arguments.collateral.begin(), arguments.collateral.end());
  if (std::count(files.begin(), files.end(), "") > 0) {
    throw BadInput("usage", "a file name is empty; is a shell variable unset?");
  }
  if (std::count(files.begin(), files.end(), "-") > 1) {
    throw BadInput("usage", "only one file can be standard input");
  }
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
  if (arguments.initdata) expected.initdata = load_source(*arguments.initdata, arguments.workload);
  return expected;
}

void trust_insecurely(const std::string& path, verifier::Context& context) {
  const std::string file = read_file(path);
  within(display_name(path), [&] {
    verifier::Collateral root;
    root.add(file);
    if (root.certificates().size() != 1) {
      throw BadInput("usage", "--insecure-trust-root needs a file with exactly one certificate");
    }
    context.roots = verifier::TrustRoots::insecurely_only(root.certificates().front());
    context.collateral.add(file);
  });
}

verifier::Context load_context(const VerifyArguments& arguments) {
  verifier::Context context = {.roots = verifier::TrustRoots::pinned(),
                               .time = verifier::current_time(),
                               .expected = load_expectations(arguments)};
  if (arguments.at) {
    context.time = within("--at", [&] { return verifier::parse_time(*arguments.at); });
  }
  for (const std::string& names : arguments.skip) {
    within("--skip", [&] { context.skips.add(names); });
  }
  for (const std::string& path : arguments.collateral) {
    for (const std::string& warning : context.collateral.add_path(path)) {
      print_message("warning: " + warning);
    }
  }
  if (arguments.insecure_trust_root) trust_insecurely(*arguments.insecure_trust_root, context);
  return context;
}

Exit run_verify(const VerifyArguments& arguments) {
  check_usage(arguments);
  const std::string name = display_name(arguments.evidence);
  const std::string bytes = read_file(arguments.evidence);
  const auto evidence = within(name, [&] { return verifier::parse_evidence(bytes); });
  const verifier::Verification verification = verifier::verify(evidence, load_context(arguments));
  print_result(arguments.json ? to_json(verification).dump() : to_text(verification));

  const verifier::Verdict verdict = verification.checks.verdict();
  if (verdict == verifier::Verdict::kAccepted) return Exit::kYes;
  return verdict == verifier::Verdict::kUndecided ? Exit::kCannotDecide : Exit::kNo;
}

}  // namespace

void add_verify(Command program) {
  Command command = program.subcommand(
      "verify", "Check that genuine SEV-SNP hardware attests to a policy, without the network");
  VerifyArguments& arguments = command.state(run_verify);
  command.required("EVIDENCE", arguments.evidence, "A raw SEV-SNP attestation report");
  command.optional("--initdata", arguments.initdata, "SRC",
                   "The policy that the guest must be bound to, in any form");
  command.optional("--workload", arguments.workload, "NAME", "Which one, if SRC has several");
  command.repeated("--collateral", arguments.collateral, "PATH",
                   "Certificates and CRLs: a file or a folder; repeatable");
  command.optional("--at", arguments.at, "TIME", "As in 2026-07-15T14:56:56Z; by default, now");
  command.optional("--measurement", arguments.measurement, "HEX",
                   "The guest image's launch measurement");
  command.optional("--nonce", arguments.nonce, "HEX", "What REPORT_DATA must hold, before zeros");
  command.optional("--expect", arguments.expect, "FILE",
                   "JSON with any of measurement, nonce, vmpl, allow_migration_agent, product and "
                   "minimum_tcb");
  command.repeated("--skip", arguments.skip, "CHECK,...",
                   "Any of revocation, tcb, debug, vmpl, measurement, nonce and initdata");
  command.optional("--insecure-trust-root", arguments.insecure_trust_root, "FILE",
                   "Trust this certificate instead of AMD's roots: for simulations only");
  command.flag("--json", arguments.json, "Print the result as one line of JSON");
  command.footer(
      "A check that lacks its input leaves the verdict undecided, unless it is skipped.");
}

}  // namespace verbatim::cli
