#include "cli/replay.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/json.h"
#include "cli/output.h"
#include "cli/policy_argument.h"
#include "operations/decide.h"
#include "policy/request_log.h"

namespace verbatim::cli {
namespace {

using policy::Decision;
using policy::Request;

std::optional<rego::Dialect> dialect_named(const std::optional<std::string>& name) {
  for (const auto choice : {rego::Dialect::kV0, rego::Dialect::kV1}) {
    if (name == name_of(choice)) return choice;
  }
  if (name) throw BadInput("usage", "--rego takes v0 or v1, not " + quote(*name));
  return std::nullopt;
}

std::string describe(const Request& request, const Decision& decision) {
  using enum Decision::Result;
  if (is_start_up(request) && decision.result != kError) {
    return fmt::format("{} (the agent's own question at start-up)",
                       decision.allowed ? "on" : "off");
  }
  if (decision.result == kAllowed) return "allowed";
  if (decision.allowed) {
    return fmt::format("allowed only by {}; the policy's result is {}", policy::kAllowFailures,
                       name_of(decision.result));
  }
  if (decision.result == kDenied) return "denied";
  return "denied with an internal error: " +
         (decision.result == kError ? decision.error : "the policy leaves this request undefined");
}

}  // namespace

void Replay::Arguments::declare(Command command) {
  source.declare(command);
  command.required("LOG", log, "Requests in order: the agent's policy.jsonl or policy.txt");
  command.optional("--rego", rego, "v0|v1", "Take only this Rego; today's agent takes only v1");
  command.flag("--trace", trace, "Also show what the policy prints");
  command.flag("--json", json, "Print one JSON object for each request");
}

Replay::Replay(const Arguments& arguments)
    : arguments_(arguments),
      source_(load_policy_source(arguments.source, "LOG", arguments.log)),
      policy_(operations::compile_policy(source_, dialect_named(arguments.rego))) {
  const std::string log = read_file(arguments.log);
  requests_ = within(display_name(arguments.log), [&] { return policy::read_request_log(log); });
  if (policy_.package() != "data.agent_policy") {
    print_warning(source_, "the agent looks only in the package agent_policy");
  }
}

std::string Replay::place_of(const Request& request) const {
  return operations::place_in_log(display_name(arguments_.log), request);
}

Exit Replay::decide_all(const std::function<void(std::string_view)>& print) {
  const std::string_view dialect = name_of(policy_.dialect());
  policy::Agent agent = within(source_.place, [&] { return policy::Agent(policy_); });
  if (agent.allows_failures()) {
    print_warning(source_, "AllowRequestsFailingPolicy is on, so the agent ignores every denial");
  }
  if (!arguments_.json) {
    print(fmt::format(
        "{}: Rego {}{}", printable(source_.place), dialect,
        dialect == "v0" && !arguments_.rego ? ", which today's agent would not load" : ""));
  }

  const auto report = [&](const Request& request, const operations::Decided& decided) {
    const auto& [decision, explanation, prints] = decided;
    if (arguments_.json) {
      Json::Object result = to_json(request, decision, policy_.dialect());
      if (explanation) add_json(*explanation, result);
      if (arguments_.trace)
        result.emplace_back("prints", Json::Array(prints.begin(), prints.end()));
      return print(Json(std::move(result)).dump());
    }
    print(fmt::format("line {}: {}: {}", request.line, request.kind, describe(request, decision)));
    if (explanation) {
      for (const std::string& line : lines_of(*explanation)) print("  " + line);
    }
    for (const std::string& text : prints) print("    " + printable_line(text));
  };
  return operations::decide_log(
      agent, requests_,
      {.log_name = display_name(arguments_.log), .explain = true, .trace = arguments_.trace},
      report);
}

}  // namespace verbatim::cli
