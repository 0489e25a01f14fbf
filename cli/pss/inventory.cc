#include <fmt/core.h>

#include "base/escape.h"
#include "cli/output.h"
#include "cli/pss/commands.h"
#include "cli/pss/report.h"

namespace verbatim::cli {
namespace {

struct InventoryArguments {
  ClusterArguments cluster;
  StandardArguments standard;
  bool json = false;
};

void print_json(const pss::Namespace& space, const pss::Inventory& inventory) {
  for (const pss::Record& record : space.workloads) print_result(record.to_json().dump());
  const Json::Object object = {{"type", "namespace"},
                               {"run_id", inventory.run_id},
                               {"level", inventory.standard.level_name()},
                               {"version", inventory.standard.version_name()},
                               {"namespace", space.name},
                               {"status", space.status()},
                               {"why", space.why_unknown()},
                               {"dry_run", space.dry_run.result},
                               {"pods", space.pods},
                               {"violating_workloads", space.workloads.size()},
                               {"labels", Json::Object(space.labels.begin(), space.labels.end())}};
  print_result(Json(object).dump());
}

void print_text(const std::vector<pss::Namespace>& spaces, const pss::Inventory& inventory) {
  print_result(fmt::format("Run {}, against {}", inventory.run_id, inventory.standard.name()));
  std::vector<pss::Words> rows = {
      {"namespace", "enforces", "pods", "violating workloads", "dry run", "status"}};
  for (const pss::Namespace& space : spaces) {
    for (const pss::Record& record : space.workloads) {
      print_result(printable(record.id.full_name()));
      for (const std::string& reason : record.reasons) print_result("  " + printable(reason));
    }
    if (space.status() == "unknown")
      print_unknown_namespaces({{space.name, space.why_unknown()}}, false);
    const std::string level = space.label("enforce");
    rows.push_back({space.name, level.empty() ? "-" : level, std::to_string(space.pods),
                    std::to_string(space.workloads.size()), space.dry_run.result,
                    std::string(space.status())});
  }
  print_table(rows);
}

Exit run_inventory(const InventoryArguments& arguments) {
  const pss::Inventory inventory = arguments.cluster.connect(arguments.standard);
  const std::vector<pss::Namespace> spaces = survey(inventory, arguments.cluster.namespaces);
  if (!arguments.json) print_text(spaces, inventory);
  Exit exit = Exit::kYes;
  for (const pss::Namespace& space : spaces) {
    if (arguments.json) print_json(space, inventory);
    if (!space.workloads.empty()) exit = Exit::kNo;
    if (space.status() == "unknown" && exit == Exit::kYes) exit = Exit::kCannotDecide;
  }
  return exit;
}

}  // namespace

void add_pss_inventory(Command parent) {
  Command command = parent.subcommand("inventory", "What would break in this cluster?");
  InventoryArguments& arguments = command.state(run_inventory);
  arguments.cluster.declare(command);
  arguments.standard.declare(command, "the server's");
  command.flag("--json", arguments.json, "Print JSON for `pss classify`");
  command.footer("It only reads and makes dry runs, through kubectl.");
}

}  // namespace verbatim::cli
