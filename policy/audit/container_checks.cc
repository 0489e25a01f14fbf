#include "base/escape.h"
#include "base/text.h"
#include "policy/audit/honest_request.h"
#include "policy/audit/host_checks.h"
#include "policy/values.h"

namespace verbatim::policy::audit {
namespace {

using enum FindingType;
using rego::Value;

// A generated name, no name, or a dot that the pattern does not escape.
void check_pod_name(SimulatedHost& host) {
  const std::string_view name = text_of(host.create()["OCI"]["Annotations"][kPodName]);
  for (const std::string& other : {std::string("other/pod"), replaced(name, ".", "/")}) {
    if (other == name) continue;
    const Value create = host.in_pod_with(kPodName, other);
    // An argument may hold the name, and a variable that holds it may be left out.
    model::Texts arguments = host.container().process.arguments;
    for (std::string& argument : arguments)
      argument = filled_in(replaced(argument, "$$", "$"), create);
    const Value renamed = with(create, {"OCI", "Process", "Args"}, list_of(arguments));
    for (const Value& body :
         {create, renamed, with(renamed, {"OCI", "Process", "Env"}, Value::array({}))}) {
      if (host.claim(kPodNameLoose, quote_start(other) + " is allowed", host.creating(body)))
        return;
      if (arguments == texts_of(create["OCI"]["Process"]["Args"])) break;
    }
  }
}

}  // namespace

void check_creation(SimulatedHost& host) {
  check_image(host);
  check_process(host);
  check_files(host);
  check_pod_name(host);
  std::vector<Request> twice = host.creating(host.create());
  twice.push_back(host.creating(with_other_id(host.create())).at(0));
  host.claim(kContainerRepeatable, "a second copy is allowed", std::move(twice));
}

}  // namespace verbatim::policy::audit
