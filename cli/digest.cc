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
  const auto print = [&](initdata::Source& source, const initdata::InputFile& file) {
    if (source.annotation == initdata::kPolicyAnnotation) {
      source.warnings.emplace_back(
          "today's Kata does not measure the policy annotation; `verbatim initdata pack` makes "
          "init-data of it");
      print_warning(source, source.warnings.back());
    }
    if (arguments.json) {
      print_result(Json(source_json(source, file)).dump());
    } else {
      print_source(source);
    }
  };
  return for_each_source(arguments.source, BrokenFile::kRefuse, print);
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
