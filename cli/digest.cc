#include "cli/commands.h"
#include "cli/output.h"
#include "cli/source_argument.h"
#include "cli/source_report.h"
#include "initdata/annotation.h"

namespace verbatim::cli {
namespace {

struct DigestArguments {
  SourceArgument source;
  bool json = false;
};

Exit run_digest(const DigestArguments& arguments) {
  for (initdata::Source& source : load_sources(arguments.source.path, arguments.source.workload)) {
    if (source.annotation == initdata::kPolicyAnnotation) {
      source.warnings.emplace_back(
          "today's Kata does not measure the policy annotation; `verbatim initdata pack` makes "
          "init-data of it");
      print_warning(source, source.warnings.back());
    }
    if (arguments.json) {
      print_result(Json(source_json(source)).dump());
    } else {
      print_source(source);
    }
  }
  return Exit::kYes;
}

}  // namespace

void add_digest(Command program) {
  Command command =
      program.subcommand("digest", "Print the values that hardware must report for a policy");
  DigestArguments& arguments = command.state(run_digest);
  arguments.source.declare(command);
  command.flag("--json", arguments.json, "Print one JSON object for each document");
}

}  // namespace verbatim::cli
