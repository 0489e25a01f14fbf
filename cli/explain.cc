#include "operations/explain.h"

#include <fmt/core.h>

#include <set>

#include "base/escape.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/policy_argument.h"
#include "operations/decide.h"

namespace verbatim::cli {
namespace {

using policy::Denials;
using Verdict = policy::Explainer::Verdict;

struct ExplainArguments {
  SourceArgument source;
  std::string denial;
  std::optional<std::string> kind;
  bool json = false;
};

// Prints each verdict, but people get a denial that Kubernetes has retried only once.
class VerdictPrinter {
 public:
  VerdictPrinter(std::string place, bool json) : place_(std::move(place)), json_(json) {}

  void print(const policy::Request& request, const Verdict& verdict) {
    const std::string_view result = name_of(verdict.decision.result);
    if (json_) {
      Json::Object object = {{"kind", request.kind},
                             {"allowed", verdict.decision.allowed},
                             {"result", result},
                             {"line", request.line}};
      add_json(verdict.explanation, object);
      return print_result(Json(std::move(object)).dump());
    }
    std::string text = fmt::format("{}: {}", printable(request.kind), result);
    for (const std::string& line : lines_of(verdict.explanation)) text += "\n  " + line;
    if (printed_.insert(text).second) {
      print_result(fmt::format("{}: line {}: {}", printable(place_), request.line, text));
    }
  }

 private:
  std::string place_;
  bool json_;
  std::set<std::string> printed_;
};

Exit run_explain(const ExplainArguments& arguments) {
  const initdata::Source source = load_policy_source(arguments.source, "DENIAL", arguments.denial);
  const rego::Policy policy = operations::compile_policy(source);
  const std::string name = display_name(arguments.denial);
  const std::string bytes = read_file(arguments.denial);
  const Denials denials = within(name, [&] { return policy::read_denials(bytes, arguments.kind); });
  for (const std::string& cause : denials.unreadable) {
    print_message(fmt::format("warning: {}: {}", printable(name), cause));
  }

  VerdictPrinter printer(name, arguments.json);
  const auto print = [&](const policy::Request& request, const operations::Explained& explained) {
    printer.print(request, explained.verdict);
    if (explained.doubt.empty()) return;
    print_message(printable(operations::place_in_log(name, request)) + ": " + explained.doubt);
  };
  const Exit exit = operations::explain_denials(policy, source.place, denials, name, print);
  if (exit == Exit::kYes && denials.form == Denials::Form::kLog) {
    print_message(printable(name) + ": the policy allows every request");
  }
  return exit;
}

}  // namespace

void add_explain(Command program) {
  Command command = program.subcommand("explain", "Say why a policy denied a request");
  ExplainArguments& arguments = command.state(run_explain);
  arguments.source.declare(command);
  command.required("DENIAL", arguments.denial,
                   "Any text with the agent's message, such as `kubectl describe pod`; the agent's "
                   "policy log; or a request as JSON");
  command.optional("--kind", arguments.kind, "NAME",
                   "What a bare request is, where its fields do not tell");
  command.flag("--json", arguments.json, "Print one JSON object for each denial");
}

}  // namespace verbatim::cli
