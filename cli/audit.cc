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
#include "policy/audit/report.h"
#include "policy/audit/sarif.h"
#include "policy/audit/summary.h"
#include "review/waivers.h"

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
  if (arguments.new_baseline && is_standard_output(*arguments.new_baseline)) {
    refuse("--write-baseline needs a file");
  }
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
  return within(display_name(*path), [&] { return review::read_baseline(bytes); });
}

void finish_baseline(const AuditArguments& arguments, const std::vector<std::string>& workloads,
                     audit::Baseline& baseline) {
  const std::vector<std::string> unused =
      baseline.remove_unused(arguments.source.workload ? std::optional(workloads) : std::nullopt);
  if (arguments.new_baseline) write_file(*arguments.new_baseline, baseline.text());
  for (const std::string& entry : unused) {
    print_message(std::string("warning: this entry of the baseline waives nothing") +
                  (arguments.new_baseline ? ", and is removed: " : ": ") + entry);
  }
}

void print_report(const AuditArguments& arguments, const initdata::Source& source,
                  const initdata::InputFile& file, const audit::Report& report,
                  audit::Severity threshold) {
  if (arguments.json) {
    Json::Object object;
    add_summary_json(report, threshold, object);
    std::ranges::move(source_json(source, file), std::back_inserter(object));
    add_json(report, object);
    return print_result(Json(std::move(object)).dump());
  }
  std::vector<std::string> lines =
      arguments.verbose ? details_of(report, threshold) : summary_of(report, threshold);
  lines[0].insert(0, printable(source.place) + ": ");
  for (const std::string& line : lines) print_result(line);
}

class AuditRun {
 public:
  explicit AuditRun(const AuditArguments& arguments)
      : arguments_(arguments),
        threshold_(threshold_of(arguments)),
        baseline_(load_baseline(arguments)),
        sarif_(arguments.source.path) {}

  Exit run() {
    const Exit reading =
        for_each_source(arguments_.source, BrokenFile::kReadOn,
                        [&](const auto& source, const auto& file) { add(source, file); });
    if (std::max(reading, exit_) != Exit::kBadInput) {
      if (arguments_.sarif) print_result(sarif_.document(VERBATIM_VERSION).dump());
      finish_baseline(arguments_, workloads_, baseline_);
      return exit_;
    }
    // In a baseline or in SARIF, the findings of what was not read would look mended.
    if (arguments_.new_baseline) print_message("the baseline is not written");
    return Exit::kBadInput;
  }

 private:
  void add(const initdata::Source& source, const initdata::InputFile& file) {
    if (path_ != file.path) {
      path_ = file.path;
      file_.emplace(file.bytes);
      sarif_.set_file(file.path);
    }
    audit::Report report;
    try {
      report = file_->audit(source);
    } catch (const BadInput& problem) {
      print_message(problem.what());
      exit_ = Exit::kBadInput;
      return;
    }
    baseline_.waive(report, source.workload);
    if (arguments_.new_baseline) {
      baseline_.add(report, source.workload,
                    arguments_.reason.value_or("it was there when this baseline was written"));
    }
    if (arguments_.sarif) {
      sarif_.add(report, source.workload,
                 [&](const audit::Finding& finding) { return file_->line_of(source, finding); });
    } else {
      if (!arguments_.json && !workloads_.empty()) print_result("");
      print_report(arguments_, source, file, report, threshold_);
    }
    workloads_.push_back(source.workload);
    if (fails(report, threshold_)) exit_ = std::max(exit_, Exit::kNo);
  }

  const AuditArguments& arguments_;
  audit::Severity threshold_;
  audit::Baseline baseline_;
  audit::SarifLog sarif_;
  std::optional<std::string> path_;
  std::optional<operations::FileAudit> file_;
  std::vector<std::string> workloads_;
  Exit exit_ = Exit::kYes;
};

Exit run_audit(const AuditArguments& arguments) {
  require_usage(arguments);
  return AuditRun(arguments).run();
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
