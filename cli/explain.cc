#include <fmt/core.h>

#include <set>

#include "base/escape.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/policy_argument.h"
#include "policy/explain/explainer.h"
#include "policy/policy_data.h"
#include "policy/values.h"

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

// Decides the requests of one DENIAL in order.
class DenialJudge {
 public:
  DenialJudge(const rego::Policy& policy, const Denials& denials)
      : agent_(policy),
        is_log_(denials.form == Denials::Form::kLog),
        starts_at_boot_(denials.items.front().request.kind == policy::kAllowFailures) {}

  Verdict judge(const policy::Denial& denial) {
    const policy::Request& request = denial.request;
    const std::string id(policy::text_of(request.body["container_id"]));
    if (request.kind == policy::kCreateContainer) created_.insert(id);
    const bool knows_state = is_log_ && (starts_at_boot_ || id.empty() || created_.contains(id));
    if (!knows_state && agent_.policy() != nullptr) {
      return explainer_.of(*agent_.policy()).judge_alone(denial);
    }
    const policy::Decision decision = agent_.decide(request);
    return {decision, explainer_.explain(agent_, request, decision)};
  }

 private:
  policy::Agent agent_;
  policy::AgentExplainer explainer_;
  bool is_log_;
  bool starts_at_boot_;
  std::set<std::string> created_;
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
  const rego::Policy policy = compile_policy(source);
  const std::string name = display_name(arguments.denial);
  const std::string bytes = read_file(arguments.denial);
  const Denials denials = within(name, [&] { return policy::read_denials(bytes, arguments.kind); });
  for (const std::string& cause : denials.unreadable) {
    print_message(fmt::format("warning: {}: {}", printable(name), cause));
  }

  DenialJudge judge = within(source.place, [&] { return DenialJudge(policy, denials); });
  VerdictPrinter printer(name, arguments.json);
  Exit exit = Exit::kYes;
  for (const policy::Denial& denial : denials.items) {
    const policy::Request& request = denial.request;
    if (request.kind == policy::kAllowFailures) continue;
    const std::string place = fmt::format("{}: line {}", name, request.line);
    const Verdict verdict = within(place, [&] { return judge.judge(denial); });
    const bool is_allowed = verdict.decision.result == policy::Decision::Result::kAllowed;
    if (is_allowed && denials.form == Denials::Form::kLog) continue;
    printer.print(request, verdict);
    if (is_allowed && denials.form == Denials::Form::kMessages) {
      print_message(printable(place) +
                    ": this policy allows the request, so the guest had another policy or state; "
                    "give the pod as `kubectl get -o yaml` shows it, or the guest's policy log");
      exit = Exit::kCannotDecide;
    } else if (!is_allowed) {
      exit = std::max(exit, verdict.explanation.causes.empty() ? Exit::kCannotDecide : Exit::kNo);
    }
  }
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
