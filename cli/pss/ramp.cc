#include "pss/change/ramp.h"

#include <fmt/core.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/utf8.h"
#include "cli/output.h"
#include "cli/parallel.h"
#include "cli/pss/commands.h"
#include "cli/pss/report.h"

namespace verbatim::cli {
namespace {

struct RampArguments {
  std::string stage;
  RepositoryArguments repository;
  ClusterArguments cluster;
  StandardArguments standard;
  std::vector<std::string> audit_logs;
  std::optional<std::string> max_gap;
  std::optional<std::string> approver;
  bool json = false;
};

void require_usage(const RampArguments& arguments) {
  if (!pss::is_among(arguments.stage, pss::kStages)) {
    throw BadInput("usage", quote_start(arguments.stage) + " is not warn, audit or enforce");
  }
  if (arguments.standard.level == "privileged") {
    throw BadInput("usage", "a ramp leads to baseline or restricted");
  }
  const std::string approver = arguments.approver.value_or("");
  if (arguments.stage != "enforce") {
    if (!arguments.approver && arguments.audit_logs.empty() && !arguments.max_gap) return;
    throw BadInput("usage", "--audit-log, --max-gap and --operator are for enforce");
  }
  if (arguments.audit_logs.empty() || utf8::trim(approver).empty()) {
    throw BadInput("usage", "enforce needs --audit-log, and --operator for who approves it");
  }
  if (printable(approver) != approver) {
    throw BadInput("usage", "--operator has invisible characters: " + quote_start(approver));
  }
}

pss::AuditPeriod period_of(const RampArguments& arguments) {
  pss::AuditPeriod period{verifier::current_time()};
  if (!arguments.max_gap) return period;
  period.max_gap = std::chrono::minutes(pss::number_in(*arguments.max_gap).value_or(0));
  if (period.max_gap.count() == 0 || period.max_gap > std::chrono::days(1)) {
    throw BadInput("usage", "--max-gap takes minutes, from 1 to 1440");
  }
  return period;
}

pss::AuditLog read_logs(const std::vector<std::string>& paths) {
  pss::AuditLog log;
  const Progress progress("read logs:", paths.size());
  for (size_t i = 0; i < paths.size(); ++i) {
    progress.show(i);
    log.read(paths[i], [](size_t events) {
      if (isatty(STDERR_FILENO) == 1)
        print_aside(fmt::format("\r\x1B[Kread {} events\x1B[A", events));
    });
  }
  return log;
}

Exit propose_all(const pss::Ramp& ramp, const pss::Words& names, const pss::Workspace& workspace,
                 const RampArguments& arguments) {
  ResultPrinter printer(arguments.repository, workspace, arguments.json);
  std::vector<pss::Words> rows = {{"namespace", ramp.stage, "status"}};
  Exit exit = Exit::kYes;
  for (const std::string& name : names) {
    const pss::Result result = ramp.run(name, workspace);
    printer.print(name,
                  {{"type", "ramp"},
                   {"run_id", ramp.run_id},
                   {"namespace", name},
                   {"stage", ramp.stage},
                   {"level", ramp.standard.level_name()},
                   {"version", ramp.standard.version_name()},
                   {"operator", ramp.approver.empty() ? Json() : Json(ramp.approver)}},
                  result);
    rows.push_back({name, ramp.standard.name(), result.status});
    if (pss::is_among(result.status, {"blocked", "refused"})) exit = Exit::kNo;
    if (result.status == "unknown" && exit == Exit::kYes) exit = Exit::kCannotDecide;
  }
  if (!arguments.json) print_table(rows);
  return printer.exit(exit);
}

Exit run_ramp(const RampArguments& arguments) {
  require_usage(arguments);
  const pss::AuditPeriod period = period_of(arguments);
  const pss::AuditLog log = read_logs(arguments.audit_logs);
  const pss::Workspace workspace = arguments.repository.open();
  pss::Words names = arguments.cluster.namespaces;
  if (names.empty()) names = pss::namespaces_in(workspace);
  if (names.empty()) throw BadInput("no_namespace", "no committed source makes a Namespace");
  for (const std::string& name : names) pss::require_namespace_name(name);

  const bool enforces = arguments.stage == "enforce";
  if (!enforces && arguments.standard.pinned_version()) {
    const pss::Ramp ramp{arguments.stage, arguments.standard.offline(), pss::new_run_id()};
    return propose_all(ramp, names, workspace, arguments);
  }
  const pss::Inventory inventory = arguments.cluster.connect(arguments.standard);
  const auto spaces = enforces ? survey(inventory, names) : std::vector<pss::Namespace>();
  const auto evidence_of = [&](const std::string& name) {
    const pss::Namespace& live = *std::ranges::find(spaces, name, &pss::Namespace::name);
    return pss::weigh_evidence(live, inventory, log, period, workspace);
  };
  const pss::Ramp ramp{arguments.stage,
                       inventory.standard,
                       inventory.run_id,
                       inventory.server_version,
                       arguments.approver.value_or(""),
                       evidence_of};
  return propose_all(ramp, names, workspace, arguments);
}

}  // namespace

void add_pss_ramp(Command parent) {
  Command command = parent.subcommand("ramp", "Propose a namespace's next label as a Git branch");
  RampArguments& arguments = command.state(run_ramp);
  command.required("STAGE", arguments.stage, "warn, then audit, then enforce");
  arguments.repository.declare(command);
  arguments.cluster.declare(command);
  arguments.standard.declare(command, "pinned to the server's");
  command.repeated("--audit-log", arguments.audit_logs, "FILE",
                   "For enforce: seven days, raw or from CloudWatch; repeatable");
  command.optional("--max-gap", arguments.max_gap, "MINUTES",
                   "The longest silence that the log may have; the default is 60");
  command.optional("--operator", arguments.approver, "NAME", "Who approves enforce");
  command.flag("--json", arguments.json, "Print one JSON object for each namespace");
}

}  // namespace verbatim::cli
