#include "verifier/inspect.h"

#include <fmt/core.h>

#include "base/escape.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "verifier/tee.h"

namespace verbatim::cli {
namespace {

struct InspectArguments {
  std::string evidence;
  std::optional<std::string> write_expect;
  bool json = false;
};

// A member on each line, for people to edit.
std::string to_file(const Json::Object& object) {
  std::string text;
  for (const auto& [key, value] : object) {
    text += fmt::format("{}\n  {}: {}", text.empty() ? "{" : ",", Json(key).dump(), value.dump());
  }
  return text + "\n}\n";
}

void print_fields(const Json::Object& fields) {
  for (const auto& [name, value] : fields) {
    print_result(fmt::format("  {:<18}  {}", name,
                             value.is_string() ? printable(value.string()) : value.dump()));
  }
}

Exit run_inspect(const InspectArguments& arguments) {
  const verifier::Evidence evidence = verifier::read_evidence(arguments.evidence);
  const verifier::Inspection inspection = inspect(evidence);
  if (arguments.write_expect) {
    write_file(*arguments.write_expect, to_file(inspection.expectations));
    print_message(
        "these expectations come from UNVERIFIED evidence; compare them with your own build");
    if (arguments.write_expect == "-") return Exit::kYes;
  }
  if (arguments.json) {
    Json::Object result = {
        {"verified", false}, {"tee", inspection.tee}, {"fields", inspection.fields}};
    if (!inspection.vtpm.empty()) result.emplace_back("vtpm", inspection.vtpm);
    print_result(Json(std::move(result)).dump());
    return Exit::kYes;
  }
  print_result(fmt::format("{}: {}, UNVERIFIED: anyone could have written this",
                           printable(display_name(arguments.evidence)), claims_of(evidence).title));
  print_fields(inspection.fields);
  print_fields(inspection.vtpm);
  return Exit::kYes;
}

}  // namespace

void add_inspect(Command program) {
  Command command =
      program.subcommand("inspect", "Show what evidence claims, without verifying it");
  InspectArguments& arguments = command.state(run_inspect);
  command.required("EVIDENCE", arguments.evidence, "An SEV-SNP report or a TDX quote, in any form");
  command.optional("--write-expect", arguments.write_expect, "FILE",
                   "Write a file for `verify --expect` to start from");
  command.flag("--json", arguments.json, "Print the result as one line of JSON");
}

}  // namespace verbatim::cli
