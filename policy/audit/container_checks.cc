#include <fmt/core.h>

#include <algorithm>

#include "base/escape.h"
#include "base/text.h"
#include "policy/audit/honest_request.h"
#include "policy/audit/host_checks.h"
#include "policy/values.h"

namespace verbatim::policy::audit {
namespace {

using enum FindingType;
using rego::Value;

constexpr std::string_view kOtherImage = "example.org/other:1";

void check_image(SimulatedHost& host) {
  // The guest has its own pause image.
  if (host.container().is_pause) return;
  Value renamed =
      with(host.create(), {"OCI", "Annotations", kImageName}, Value::string(kOtherImage));
  std::vector<Value> storages;

  for (const Value& storage : renamed["storages"].values()) {
    if (text_of(storage["driver"]) != model::kGuestPullDriver) storages.push_back(storage);
  }
  storages.push_back(pulled_image(renamed, kOtherImage));
  const Value others = Value::array(storages);
  for (const Value& create : {renamed, host.create()}) {
    if (host.claim(kImageUnchecked, fmt::format("pulling {} is allowed", kOtherImage),
                   host.creating(with(create, {"storages"}, others)))) {
      return;
    }
  }
  // The name selects nothing beside layers, which have their hashes, or a pull that is required.
  storages.pop_back();
  if (host.container().image.has_layers) return;
  renamed = with(renamed, {"storages"}, Value::array(storages));
  host.claim(kImageUnchecked, fmt::format("the name {} is allowed", kOtherImage),
             host.creating(renamed));
}

void check_arguments(SimulatedHost& host) {
  const model::Texts& listed = host.container().process.arguments;
  for (size_t i = 0; i < listed.size(); ++i) {
    if (!has_placeholder(listed[i])) continue;
    std::vector<std::string> arguments = texts_of(host.create()["OCI"]["Process"]["Args"]);
    arguments.at(i) = "--other=1";
    host.claim(kArgumentWildcard,
               fmt::format("{} is allowed for {}", quote(arguments[i]), quote_start(listed[i])),
               host.creating(with(host.create(), {"OCI", "Process", "Args"}, list_of(arguments))));
  }
}

// Microsoft's rules match the arguments and the rest against policy_data separately.
void check_swapped_arguments(SimulatedHost& host) {
  const Value& own = host.container().process.listed_arguments;
  for (const model::Container& other : host.policy_data().containers) {
    const Value& arguments = other.process.listed_arguments;
    if (arguments == own || other.is_pause) continue;
    const Value swapped = with(host.create(), {"OCI", "Process", "Args"}, arguments);
    const std::string detail = fmt::format("the command of {} is allowed", quote_start(other.name));
    for (const Value& create :
         {swapped, with(swapped, {"OCI", "Process", "Env"}, Value::array({}))}) {
      if (host.claim(kArgumentsSwappable, detail, host.creating(create))) return;
    }
  }
}

// A generated name, no name, or a dot that the pattern does not escape.
void check_pod_name(SimulatedHost& host) {
  const std::string_view name = text_of(host.create()["OCI"]["Annotations"][kPodName]);
  for (const std::string& other : {std::string("other/pod"), replaced(name, ".", "/")}) {
    const Value create = host.in_pod_with(kPodName, other);
    if (other != name &&
        host.claim(kPodNameLoose, quote_start(other) + " is allowed", host.creating(create))) {
      return;
    }
  }
}

}  // namespace

void check_creation(SimulatedHost& host) {
  check_image(host);
  check_arguments(host);
  // The guest runs its own pause program.
  if (!host.container().is_pause) check_swapped_arguments(host);
  check_pod_name(host);
  if (!host.container().mounts.empty()) {
    host.claim(kMountsOptional, "a request without mounts is allowed",
               host.creating(with(host.create(), {"OCI", "Mounts"}, Value::array({}))));
  }
  std::vector<Request> twice = host.creating(host.create());
  twice.push_back(host.creating(with_other_id(host.create())).at(0));
  host.claim(kContainerRepeatable, "a second copy is allowed", std::move(twice));
}

}  // namespace verbatim::policy::audit
