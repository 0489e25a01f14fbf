#include "operations/audit.h"

#include <algorithm>

#include "base/escape.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/source_argument.h"
#include "cli/source_report.h"
#include "policy/audit/report.h"
#include "policy/audit/sarif.h"

namespace verbatim::cli {
namespace {

namespace audit = policy::audit;

struct AuditArguments {
  SourceArgument source;
  std::optional<std::string> fail_on;
  bool json = false;
  bool sarif = false;
};

audit::Severity threshold_of(const AuditArguments& arguments) {
  const std::string name = arguments.fail_on.value_or("low");
  if (const auto severity = audit::severity_named(name)) return *severity;
  throw BadInput("usage", "--fail-on takes info, low, medium or high, not " + quote_start(name));
}

void print_report(const initdata::Source& source, const audit::Report& report, bool json) {
  if (json) {
    Json::Object object = source_json(source);
    add_json(report, object);
    return print_result(Json(std::move(object)).dump());
  }
  std::vector<std::string> lines = lines_of(report);
  lines[0].insert(0, printable(source.place) + ": ");
  for (const std::string& line : lines) print_result(line);
}

Exit run_audit(const AuditArguments& arguments) {
  if (arguments.json && arguments.sarif) throw BadInput("usage", "choose --json or --sarif");
  const audit::Severity threshold = threshold_of(arguments);
  audit::SarifLog sarif(arguments.source.path);
  Exit exit = Exit::kYes;
  for (const auto& source : load_sources(arguments.source.path, arguments.source.workload)) {
    const auto [report, answer] = operations::audit_source(source, threshold);
    if (arguments.sarif) {
      sarif.add(report, source.workload, std::max<size_t>(source.line, 1));
    } else {
      print_report(source, report, arguments.json);
    }
    if (answer != Exit::kYes) exit = answer;
  }
  if (arguments.sarif) print_result(sarif.document(VERBATIM_VERSION).dump());
  return exit;
}

}  // namespace

void add_audit(Command program) {
  Command command =
      program.subcommand("audit", "Show what a policy pins, and what it leaves to the host");
  AuditArguments& arguments = command.state(run_audit);
  arguments.source.declare(command);
  command.optional("--fail-on", arguments.fail_on, "SEVERITY",
                   "Exit with 1 from this severity up: info, low (the default), medium or high");
  command.flag("--json", arguments.json, "Print one JSON object for each policy");
  command.flag("--sarif", arguments.sarif, "Print one SARIF 2.1.0 log");
}

}  // namespace verbatim::cli
