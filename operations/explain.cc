#include "operations/explain.h"

#include <algorithm>
#include <set>

#include "operations/decide.h"
#include "policy/policy_data.h"
#include "policy/values.h"

namespace verbatim::operations {
namespace {

using policy::Denials;

// Decides the requests of one DENIAL in order.
class DenialJudge {
 public:
  DenialJudge(const rego::Policy& policy, const Denials& denials)
      : agent_(policy),
        is_log_(denials.form == Denials::Form::kLog),
        starts_at_boot_(denials.items.front().request.kind == policy::kAllowFailures) {}

  Explained judge(const policy::Denial& denial) {
    const policy::Request& request = denial.request;
    const std::string id(policy::text_of(request.body["container_id"]));
    if (request.kind == policy::kCreateContainer) created_.insert(id);
    const bool knows_state = is_log_ && (starts_at_boot_ || id.empty() || created_.contains(id));
    if (!knows_state && agent_.policy() != nullptr) {
      return judge_alone(denial);
    }
    const policy::Decision decision = agent_.decide(request);
    return {{decision, explainer_.explain(agent_, request, decision)}};
  }

 private:
  Explained judge_alone(const policy::Denial& denial) {
    const policy::Explainer& explainer = explainer_.of(*agent_.policy());
    try {
      return {explainer.judge_alone(denial)};
    } catch (const CannotDecide& error) {
      if (denial.is_whole || error.reason() != "request_not_shown") throw;
      return {
          {{policy::Decision::Result::kDenied}, {.notes = explainer.notes_without_request(denial)}},
          error.what()};
    }
  }

  policy::Agent agent_;
  policy::AgentExplainer explainer_;
  bool is_log_;
  bool starts_at_boot_;
  std::set<std::string> created_;
};

}  // namespace

Answer explain_denials(
    const rego::Policy& policy, const std::string& policy_name, const Denials& denials,
    const std::string& denials_name,
    const std::function<void(const policy::Request&, const Explained&)>& report) {
  DenialJudge judge = within(policy_name, [&] { return DenialJudge(policy, denials); });
  Answer answer = Answer::kYes;
  for (const policy::Denial& denial : denials.items) {
    const policy::Request& request = denial.request;
    if (is_start_up(request)) continue;
    Explained explained =
        within(place_in_log(denials_name, request), [&] { return judge.judge(denial); });
    const auto& [decision, explanation] = explained.verdict;
    const bool is_allowed = decision.result == policy::Decision::Result::kAllowed;
    if (is_allowed && denials.form == Denials::Form::kLog) continue;
    if (is_allowed && denials.form == Denials::Form::kMessages) {
      explained.doubt =
          "this policy allows the request, so the guest had another policy or state; give the pod "
          "as "
          "`kubectl get -o yaml` shows it, or the guest's policy log";
    }
    if (!explained.doubt.empty() || (!is_allowed && explanation.causes.empty())) {
      answer = Answer::kCannotDecide;
    } else if (!is_allowed) {
      answer = std::max(answer, Answer::kNo);
    }
    report(request, explained);
  }
  return answer;
}

}  // namespace verbatim::operations
