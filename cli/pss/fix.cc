#include "pss/change/fix.h"

#include "base/file.h"
#include "cli/output.h"
#include "cli/parallel.h"
#include "cli/pss/commands.h"
#include "cli/pss/report.h"

namespace verbatim::cli {
namespace {

struct FixArguments {
  std::string plan;
  RepositoryArguments repository;
  bool one_branch = false;
  bool json = false;
};

struct Plan {
  std::vector<pss::Case> cases;
  std::vector<pss::UnknownNamespace> unknown_namespaces;
};

Plan read_plan(std::string_view bytes) {
  const std::optional<pss::Report> report = pss::read_report(bytes);
  if (!report) throw BadInput("bad_record", "this is not from `pss classify --json`");
  Plan plan{.unknown_namespaces = report->unknown_namespaces};
  for (const Json& one : report->workloads) {
    within("workload " + std::to_string(plan.cases.size() + 1),
           [&] { plan.cases.push_back(pss::Case::from_json(pss::Field(one))); });
  }
  return plan;
}

Exit run_fix(const FixArguments& arguments) {
  const std::string bytes = read_file(arguments.plan);
  const Plan plan = within(display_name(arguments.plan), [&] { return read_plan(bytes); });
  const pss::Workspace workspace = arguments.repository.open();
  ResultPrinter printer(arguments.repository, workspace, arguments.json);
  Summary summary({"proposed", "fixed_in_git", "refused", "issue", "isolate", "unknown"});
  Exit exit = plan.unknown_namespaces.empty() ? Exit::kYes : Exit::kCannotDecide;
  const Progress progress("handled", plan.cases.size());
  size_t done = 0;
  const auto report = [&](const pss::Case& planned, const pss::Result& result) {
    progress.clear();
    const pss::Identity& id = planned.record.id;
    printer.print(id.full_name(),
                  {{"type", "fix"},
                   {"run_id", planned.record.run_id},
                   {"namespace", id.namespace_name},
                   {"kind", id.kind},
                   {"name", id.name},
                   {"invalidates_initdata", result.invalidates_initdata}},
                  result);
    const bool has_branch = !result.request.branch.empty();
    summary.add(id.namespace_name, has_branch ? "proposed" : result.status);
    if (!has_branch && result.status != "fixed_in_git") exit = Exit::kNo;
    progress.show(++done);
  };
  progress.show(done);
  pss::fix(plan.cases, workspace,
           arguments.one_branch ? pss::Branches::kOne : pss::Branches::kForEachFile, report);
  progress.clear();
  print_unknown_namespaces(plan.unknown_namespaces, arguments.json);
  if (!arguments.json) summary.print();
  return printer.exit(exit);
}

}  // namespace

void add_pss_fix(Command parent) {
  Command command = parent.subcommand("fix", "Propose the manifest_fixes as Git branches");
  FixArguments& arguments = command.state(run_fix);
  command.required("PLAN", arguments.plan, "From `pss classify --json`");
  arguments.repository.declare(command);
  command.flag("--one-branch", arguments.one_branch, "Make one branch, and not one for each file");
  command.flag("--json", arguments.json, "Print one JSON object for each workload");
  command.footer("It changes no cluster, no work tree and no existing branch.");
}

}  // namespace verbatim::cli
