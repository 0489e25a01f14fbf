#include <fmt/core.h>

#include <algorithm>

#include "base/escape.h"
#include "base/text.h"
#include "policy/audit/checks.h"
#include "policy/audit/made_up_request.h"
#include "policy/policy_data.h"
#include "policy/values.h"

namespace verbatim::policy::audit {
namespace {

using rego::Value;

constexpr std::string_view kOtherImage = "example.org/other:1";

void check_image(Trial& trial) {
  // The guest has its own pause image.
  if (is_pause_container(trial.container())) return;
  const Value renamed =
      with(trial.create(), {"OCI", "Annotations", kImageName}, Value::string(kOtherImage));
  std::vector<Value> storages;

  for (const Value& storage : renamed["storages"].values()) {
    if (text_of(storage["driver"]) != "image_guest_pull") storages.push_back(storage);
  }
  storages.push_back(pulled_image(renamed, kOtherImage));
  const bool pulls =
      trial.claim("image_unchecked", fmt::format("pulling {} is allowed", kOtherImage),
                  trial.creating(with(renamed, {"storages"}, Value::array(storages))));
  // Layers are pinned by their hashes, so there the name does not matter.
  if (pulls || has_layers(trial.container())) return;
  trial.claim("image_unchecked", fmt::format("the name {} is allowed", kOtherImage),
              trial.creating(renamed));
}

void check_arguments(Trial& trial) {
  const std::vector<std::string> listed = texts_of(trial.container()["OCI"]["Process"]["Args"]);
  for (size_t i = 0; i < listed.size(); ++i) {
    if (!has_placeholder(listed[i])) continue;
    std::vector<std::string> arguments = texts_of(trial.create()["OCI"]["Process"]["Args"]);
    arguments.at(i) = "--other=1";
    trial.claim(
        "argument_wildcard",
        fmt::format("{} is allowed for {}", quote(arguments[i]), quote_start(listed[i])),
        trial.creating(with(trial.create(), {"OCI", "Process", "Args"}, list_of(arguments))));
  }
}

// Microsoft's rules match the arguments and the rest against policy_data separately.
void check_swapped_arguments(Trial& trial) {
  const Value& own = trial.container()["OCI"]["Process"]["Args"];
  for (const Value& other : trial.policy_data()["containers"].values()) {
    const Value& arguments = other["OCI"]["Process"]["Args"];
    if (arguments == own || is_pause_container(other)) continue;
    const Value swapped = with(trial.create(), {"OCI", "Process", "Args"}, arguments);
    const std::string detail =
        fmt::format("the command of {} is allowed", quote_start(container_name(other)));
    for (const Value& create :
         {swapped, with(swapped, {"OCI", "Process", "Env"}, Value::array({}))}) {
      if (trial.claim("arguments_swappable", detail, trial.creating(create))) return;
    }
  }
}

// A generated name, no name, or a dot that the pattern does not escape.
void check_pod_name(Trial& trial) {
  const std::string_view name = text_of(trial.create()["OCI"]["Annotations"][kPodName]);
  for (const std::string& other : {std::string("other/pod"), replaced(name, ".", "/")}) {
    const Value create = trial.in_pod_with(kPodName, other);
    if (other != name &&
        trial.claim("pod_name_loose", quote_start(other) + " is allowed", trial.creating(create))) {
      return;
    }
  }
}

}  // namespace

void check_creation(Trial& trial) {
  check_image(trial);
  check_arguments(trial);
  // The guest runs its own pause program.
  if (!is_pause_container(trial.container())) check_swapped_arguments(trial);
  check_pod_name(trial);
  if (!trial.container()["OCI"]["Mounts"].values().empty()) {
    trial.claim("mounts_optional", "a request without mounts is allowed",
                trial.creating(with(trial.create(), {"OCI", "Mounts"}, Value::array({}))));
  }
  std::vector<Request> twice = trial.creating(trial.create());
  twice.push_back(trial.creating(with_other_id(trial.create())).at(0));
  trial.claim("container_repeatable", "a second copy is allowed", std::move(twice));
}

}  // namespace verbatim::policy::audit
