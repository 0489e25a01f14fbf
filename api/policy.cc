#include "api/boundary.h"
#include "initdata/source_json.h"
#include "operations/decide.h"
#include "policy/request_log.h"

using namespace verbatim;
using namespace verbatim::api;

struct verbatim_policy {
  rego::Policy policy;
};

verbatim_status verbatim_digest(verbatim_bytes source, const char* workload, char** json) {
  return guarded(json, [&](Json::Array& results) {
    for (const initdata::Source& found :
         initdata::read_sources(view_of(source, "source"), "source", optional_of(workload))) {
      results.emplace_back(to_json(found));
    }
    return VERBATIM_YES;
  });
}

verbatim_status verbatim_policy_new(verbatim_bytes source, const char* workload,
                                    verbatim_policy** policy, char** json) {
  if (policy != nullptr) *policy = nullptr;
  return guarded(json, [&](Json::Array&) {
    verbatim_policy*& made = required(policy, "policy");
    const std::optional<std::string> text =
        initdata::read_source(view_of(source, "source"), "source", optional_of(workload)).policy;
    if (!text)
      throw CannotDecide("no_policy",
                         "there is no policy.rego, so the guest image's own policy applies");
    made = new verbatim_policy{rego::Policy(*text)};
    return VERBATIM_YES;
  });
}

verbatim_status verbatim_decide(const verbatim_policy* policy, verbatim_bytes log, char** json) {
  return guarded(json, [&](Json::Array& results) {
    const rego::Policy& rules = required(policy, "policy").policy;
    const std::vector<policy::Request> requests =
        within("log", [&] { return policy::read_request_log(view_of(log, "log")); });
    policy::Agent agent(rules);
    return status_of(operations::decide_log(
        agent, requests, {},
        [&](const policy::Request& request, const operations::Decided& decided) {
          results.emplace_back(to_json(request, decided.decision, rules.dialect()));
        }));
  });
}

void verbatim_policy_free(verbatim_policy* policy) { delete policy; }
