#include "agent-shim/messages.h"

#include <algorithm>

#include "agent-shim/system.h"
#include "base/json.h"

namespace verbatim::shim {
namespace {

constexpr uint64_t kDefaultHookSeconds = 10;  // The agent's.
constexpr uint64_t kLongestHookSeconds = 86'400;

// JSON's own errors quote what they found, which can be secret.
template <typename Action>
auto reading(std::string_view message, const Action& action) {
  try {
    return action();
  } catch (const BadInput& error) {
    if (!error.reason().starts_with("json_")) throw;
    refuse("protocol",
           "the agent's " + std::string(message) + " has a form that is not recognised");
  }
}

const Json::Array& items_of(const Json& object, std::string_view key) {
  static const Json::Array kNone;
  const Json* list = object.find(key);
  return list == nullptr || list->is_null() ? kNone : list->array();
}

void replace_member(Json& object, std::string_view key, const Json& value) {
  Json::Object members = object.object();
  for (auto& member : members) {
    if (member.first == key) member.second = value;
  }
  object = std::move(members);
}

// For a process or a hook.
MaskedEnvironment mask_environment(Json& owner) {
  std::vector<std::string> entries;
  for (const Json& entry : items_of(owner, "env")) entries.push_back(entry.string());
  MaskedEnvironment environment(entries);
  if (environment.masked() != entries) {
    replace_member(owner, "env",
                   Json::Array(environment.masked().begin(), environment.masked().end()));
  }
  return environment;
}

std::chrono::seconds time_allowed(const Json& hook) {
  const Json* timeout = hook.find("timeout");
  const bool is_set = timeout != nullptr && !timeout->is_null();
  return std::chrono::seconds(
      std::min(is_set ? timeout->unsigned_integer() : kDefaultHookSeconds, kLongestHookSeconds));
}

void mask_hook(Json& hook, std::vector<MaskedEnvironment>& earlier) {
  MaskedEnvironment environment = mask_environment(hook);
  // The tracer knows a hook only by its masked environment.
  for (const MaskedEnvironment& other : earlier) {
    if (other.is_confusable_with(environment)) {
      refuse("env_mask_collision", "its environment is the mask of an earlier hook's");
    }
  }
  earlier.push_back(std::move(environment));
}

}  // namespace

MaskedEnvironment mask_process(std::string& json) {
  return reading("Process", [&] {
    Json process = Json::parse(json);
    const Json::Array& arguments = process.at("args").array();
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (arguments[i].string().find('\0') == std::string::npos) continue;
      refuse("argument_nul", "argument " + std::to_string(i + 1) + " contains a NUL byte");
    }
    MaskedEnvironment environment = mask_environment(process);
    json = process.dump();
    return environment;
  });
}

Hooks mask_hooks(std::string& json) {
  return reading("Spec", [&] {
    Hooks result;
    Json spec = Json::parse(json);
    if (spec.find("hooks") == nullptr || spec.at("hooks").is_null()) return result;
    Json hooks = spec.at("hooks");
    for (const char* stage : {"prestart", "createContainer"}) {
      for (const Json& hook : items_of(hooks, stage)) result.time_allowed += time_allowed(hook);
    }
    for (const std::string stage : {"createContainer", "startContainer"}) {
      Json::Array list = items_of(hooks, stage);
      for (size_t i = 0; i < list.size(); ++i) {
        within(stage + " hook " + std::to_string(i + 1),
               [&] { mask_hook(list[i], result.environments); });
      }
      replace_member(hooks, stage, list);
    }
    if (!result.environments.empty()) {
      replace_member(spec, "hooks", hooks);
      json = spec.dump();
    }
    return result;
  });
}

}  // namespace verbatim::shim
