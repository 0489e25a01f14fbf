#include "operations/diff.h"

#include "base/error.h"
#include "base/file.h"
#include "base/hex.h"
#include "base/json.h"
#include "cli/commands.h"
#include "cli/source_argument.h"

namespace verbatim::cli {
namespace {

struct DiffArguments {
  std::string before;
  std::string after;
  std::optional<std::string> workload;
  bool json = false;
  bool markdown = false;
};

Json json_of(const operations::Difference& difference) {
  const auto& [before, after, page] = difference;
  const auto digest_of = [](const initdata::Source* source) {
    return source == nullptr ? Json() : Json(to_hex(source->digest()));
  };
  Json::Array changes;
  for (const auto& [section, mark, label, value] : page.changes()) {
    changes.emplace_back(
        Json::Object{{"section", section},
                     {"change", mark == review::Page::Mark::kAdded ? "added" : "removed"},
                     {"what", label},
                     {"value", value ? Json(*value) : Json()}});
  }
  const std::string& workload = (after != nullptr ? after : before)->workload;
  return Json::Object{{"workload", workload.empty() ? Json() : Json(workload)},
                      {"old_digest", digest_of(before)},
                      {"digest", digest_of(after)},
                      {"changes", std::move(changes)}};
}

Exit run_diff(const DiffArguments& arguments) {
  if (arguments.json && arguments.markdown) throw BadInput("usage", "choose --json or --markdown");
  if (arguments.before == "-" && arguments.after == "-") {
    throw BadInput("usage", "only one of OLD and NEW can be standard input");
  }
  const auto before = load_sources(arguments.before, arguments.workload);
  const auto after = load_sources(arguments.after, arguments.workload);
  Exit exit = Exit::kYes;
  std::string text;
  for (const operations::Difference& difference : operations::compare_sources(before, after)) {
    if (!difference.page.changes().empty()) exit = Exit::kNo;
    text += arguments.json ? json_of(difference).dump() + '\n'
                           : (text.empty() ? "" : "\n") + difference.page.text();
  }
  write_file("-", arguments.markdown ? review::as_markdown(text) : text);
  return exit;
}

}  // namespace

void add_diff(Command program) {
  Command command = program.subcommand("diff", "Show what has changed between two policies");
  DiffArguments& arguments = command.state(run_diff);
  command.required("OLD", arguments.before, "A policy in any form, as SRC is");
  command.required("NEW", arguments.after, "The one that is to replace it");
  command.optional("--workload", arguments.workload, "NAME",
                   "The workload to read from both manifests: [NAMESPACE/][KIND/]NAME");
  command.flag("--markdown", arguments.markdown, "For a pull request");
  command.flag("--json", arguments.json, "Print one JSON object for each workload");
}

}  // namespace verbatim::cli
