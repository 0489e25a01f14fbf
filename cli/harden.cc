#include "operations/harden.h"

#include <fmt/core.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/hex.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/source_argument.h"
#include "cli/source_report.h"

namespace verbatim::cli {
namespace {

using initdata::Source;

struct HardenArguments {
  SourceArgument source;
  std::string output;
  std::optional<std::string> version;
  std::optional<std::string> allowed;
  bool strict = false;
  bool refuse_trimmed = false;
  bool json = false;
};

std::string report(const Source& before, const Source& after, bool json) {
  const bool changed = before.measured != after.measured;
  if (!json) {
    return fmt::format("{}: {}\n  old digest  {}\n  new digest  {}", printable(before.place),
                       changed ? "hardened" : "already hardened", to_hex(before.digest()),
                       to_hex(after.digest()));
  }
  Json::Object object = source_json(after);
  object.emplace_back("old_digest", to_hex(before.digest()));
  object.emplace_back("changed", changed);
  return Json(std::move(object)).dump();
}

Exit run_harden(const HardenArguments& arguments) {
  const auto& [path, workload] = arguments.source;
  if (is_terminal(arguments.output)) {
    throw BadInput("usage", "the exact bytes are not safe on a terminal; use -o FILE");
  }
  const auto hardening =
      arguments.refuse_trimmed ? policy::Hardening::kRefuseTrimmed : policy::Hardening::kExact;
  const auto [result, before, after] = operations::harden_file(
      read_file(path), display_name(path),
      {workload, hardening, arguments.version, arguments.strict, arguments.allowed}, print_warning);
  write_file(arguments.output, result);
  const auto print = is_standard_output(arguments.output) ? print_aside : print_result;
  for (size_t i = 0; i < before.size(); ++i) print(report(before[i], after.at(i), arguments.json));
  return Exit::kYes;
}

}  // namespace

void add_harden(Command program) {
  Command command =
      program.subcommand("harden", "Write a policy that pins the pod, or its environment");
  HardenArguments& arguments = command.state(run_harden);
  arguments.source.declare(command);
  command.required("-o,--output", arguments.output, "Where to write it, in the form of SRC");
  command.flag("--strict", arguments.strict,
               "Add the guard, which pins the whole pod on any rules");
  command.optional("--allow", arguments.allowed, "WHAT,...",
                   "What the guard lets the host do, such as logs or image-tag");
  command.flag("--refuse-trimmed", arguments.refuse_trimmed,
               "Also deny whatever the agent would trim, for guests without the shim");
  command.optional("--hardening", arguments.version, "N",
                   "Write what this version of hardening writes; by default, the newest");
  command.flag("--json", arguments.json, "Print one JSON object for each policy");
}

}  // namespace verbatim::cli
