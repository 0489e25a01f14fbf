#include "operations/audit.h"

#include <algorithm>
#include <filesystem>

#include "base/escape.h"
#include "base/file.h"
#include "base/utf8.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/source_argument.h"
#include "cli/source_report.h"
#include "operations/strict.h"
#include "policy/audit/report.h"
#include "policy/audit/sarif.h"
#include "policy/audit/summary.h"

namespace verbatim::cli {
namespace {

namespace audit = policy::audit;

struct AuditArguments {
  SourceArgument source;
  std::optional<std::string> fail_on;
  std::optional<std::string> baseline;
  std::optional<std::string> new_baseline;
  std::optional<std::string> reason;
  bool verbose = false;
  bool json = false;
  bool sarif = false;
};

audit::Severity threshold_of(const AuditArguments& arguments) {
  const std::string name = arguments.fail_on.value_or("low");
  if (const auto severity = audit::severity_named(name)) return *severity;
  throw BadInput("usage", "--fail-on takes info, low, medium or high, not " + quote_start(name));
}

void require_usage(const AuditArguments& arguments) {
  const auto refuse = [](const char* message) { throw BadInput("usage", message); };
  if (arguments.json && arguments.sarif) refuse("choose --json or --sarif");
  if (arguments.baseline && arguments.new_baseline) refuse("choose --baseline or --write-baseline");
  if (arguments.reason && !arguments.new_baseline) refuse("--reason needs --write-baseline");
  if (arguments.reason && utf8::trim(*arguments.reason).empty()) refuse("--reason is empty");
  if (arguments.new_baseline == "-") refuse("--write-baseline needs a file");
  if (arguments.baseline == "-" && arguments.source.path == "-") {
    refuse("only one of SRC and --baseline can be standard input");
  }
}

// One that is written again keeps its reasons.
audit::Baseline load_baseline(const AuditArguments& arguments) {
  std::optional<std::string> path = arguments.baseline;
  std::error_code ignored;  // Writing will then report it.
  if (arguments.new_baseline &&
      std::filesystem::is_regular_file(*arguments.new_baseline, ignored) &&
      !std::filesystem::is_empty(*arguments.new_baseline, ignored)) {
    path = arguments.new_baseline;
  }
  if (!path) return {};
  const std::string bytes = read_file(*path);
  return within(display_name(*path), [&] { return operations::read_baseline(bytes); });
}

void finish_baseline(const AuditArguments& arguments, const operations::FileAudit& file,
                     audit::Baseline& baseline) {
  std::optional<std::vector<std::string>> workloads;
  if (arguments.source.workload) {
    std::ranges::transform(file.sources(), std::back_inserter(workloads.emplace()),
                           &initdata::Source::workload);
  }
  const std::vector<std::string> unused = baseline.remove_unused(workloads);
  if (arguments.new_baseline) write_file(*arguments.new_baseline, baseline.text());
  for (const std::string& entry : unused) {
    print_message(std::string("warning: this entry of the baseline waives nothing") +
                  (arguments.new_baseline ? ", and is removed: " : ": ") + entry);
  }
}

void print_report(const AuditArguments& arguments, const initdata::Source& source,
                  const audit::Report& report, audit::Severity threshold) {
  if (arguments.json) {
    Json::Object object;
    add_summary_json(report, threshold, object);
    std::ranges::move(source_json(source), std::back_inserter(object));
    add_json(report, object);
    return print_result(Json(std::move(object)).dump());
  }
  std::vector<std::string> lines =
      arguments.verbose ? details_of(report, threshold) : summary_of(report, threshold);
  lines[0].insert(0, printable(source.place) + ": ");
  for (const std::string& line : lines) print_result(line);
}

Exit run_audit(const AuditArguments& arguments) {
  require_usage(arguments);
  const audit::Severity threshold = threshold_of(arguments);
  audit::Baseline baseline = load_baseline(arguments);
  const auto& [path, workload] = arguments.source;
  const std::string bytes = read_file(path);
  const operations::FileAudit file(bytes, display_name(path), workload);
  audit::SarifLog sarif(path);
  Exit exit = Exit::kYes;
  for (const initdata::Source& source : file.sources()) {
    for (const std::string& warning : source.warnings) print_warning(source, warning);
    audit::Report report = file.audit(source);
    baseline.waive(report, source.workload);
    if (arguments.new_baseline) {
      baseline.add(report, source.workload,
                   arguments.reason.value_or("it was there when this baseline was written"));
    }
    if (arguments.sarif) {
      sarif.add(report, source.workload,
                [&](const audit::Finding& finding) { return file.line_of(source, finding); });
    } else {
      if (!arguments.json && &source != file.sources().data()) print_result("");
      print_report(arguments, source, report, threshold);
    }
    if (fails(report, threshold)) exit = Exit::kNo;
  }
  if (arguments.sarif) print_result(sarif.document(VERBATIM_VERSION).dump());
  finish_baseline(arguments, file, baseline);
  return exit;
}

}  // namespace

void add_audit(Command program) {
  Command command =
      program.subcommand("audit", "Show what runs under a policy, and what the host can do");
  AuditArguments& arguments = command.state(run_audit);
  arguments.source.declare(command);
  command.optional("--fail-on", arguments.fail_on, "SEVERITY",
                   "Exit with 1 from this severity up: info, low (the default), medium or high");
  command.optional("--baseline", arguments.baseline, "FILE", "Waive the findings that FILE names");
  command.optional("--write-baseline", arguments.new_baseline, "FILE",
                   "Waive all of today's findings, in FILE");
  command.optional("--reason", arguments.reason, "TEXT",
                   "Why the findings that are new to FILE are waived");
  command.flag("--verbose", arguments.verbose, "Show every variable and every finding");
  command.flag("--json", arguments.json, "Print one JSON object for each policy");
  command.flag("--sarif", arguments.sarif, "Print one SARIF 2.1.0 log");
}

}  // namespace verbatim::cli
