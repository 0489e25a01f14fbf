#include "operations/decide.h"

#include <fmt/core.h>

#include "policy/explain/explainer.h"
#include "policy/rego/limits.h"

namespace verbatim::operations {
namespace {

Decided decide(policy::Agent& agent, const policy::Request& request, bool with_prints) {
  Decided decided;
  size_t printed = 0;
  rego::Trace trace;
  if (with_prints) {
    trace.on_print = [&](uint32_t line, std::string_view text) {
      printed += sizeof(Json) + text.size();
      if (printed > rego::kMaxValueBytes) rego::exceed_limit("the size of this trace");
      decided.prints.push_back(fmt::format("agent_policy:{}: {}", line, text));
    };
  }
  decided.decision = agent.decide(request, trace);
  return decided;
}

}  // namespace

rego::Policy compile_policy(const initdata::Source& source, std::optional<rego::Dialect> dialect) {
  return within(source.place, [&] {
    if (!source.policy) {
      throw CannotDecide("no_policy",
                         "there is no policy.rego, so the guest image's own policy applies; give "
                         "that file as SRC");
    }
    return rego::Policy(*source.policy, dialect);
  });
}

Answer decide_log(policy::Agent& agent, const std::vector<policy::Request>& log,
                  const DecideOptions& options,
                  const std::function<void(const policy::Request&, const Decided&)>& report) {
  const bool counts_start_up = has_only_start_up(log);
  policy::AgentExplainer explainer;
  Answer answer = Answer::kYes;
  for (const policy::Request& request : log) {
    const auto ask = [&] { return decide(agent, request, options.trace); };
    Decided decided =
        options.log_name.empty() ? ask() : within(place_in_log(options.log_name, request), ask);
    const policy::Decision& decision = decided.decision;
    if (!decision.allowed && (counts_start_up || !is_start_up(request))) answer = Answer::kNo;
    // An error is its own explanation.
    if (options.explain && !decision.allowed && !is_start_up(request) &&
        decision.result != policy::Decision::Result::kError) {
      decided.explanation = explainer.explain(agent, request, decision);
    }
    report(request, decided);
  }
  return answer;
}

std::string place_in_log(const std::string& log_name, const policy::Request& request) {
  return fmt::format("{}: line {}", log_name, request.line);
}

}  // namespace verbatim::operations
