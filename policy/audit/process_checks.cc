#include <fmt/core.h>

#include <algorithm>

#include "base/escape.h"
#include "base/text.h"
#include "policy/audit/honest_request.h"
#include "policy/audit/host_checks.h"
#include "policy/audit/hostile_values.h"
#include "policy/rego/value_json.h"
#include "policy/values.h"

namespace verbatim::policy::audit {
namespace {

using enum FindingType;
using rego::Value;

const Value& process_of(const SimulatedHost& host) { return host.create()["OCI"]["Process"]; }

// A generated name is only searched for, so text may stand in it, after it or before it.
bool check_name_in_argument(SimulatedHost& host, std::string_view annotation,
                            const std::string& listed) {
  const std::string_view honest = text_of(host.create()["OCI"]["Annotations"][annotation]);
  for (const std::string& name : {fmt::format("{}; id", honest), fmt::format("id; {}", honest)}) {
    const Value create = host.in_pod_with(annotation, name);
    const auto sent = [&](std::string_view argument) {
      return filled_in(replaced(argument, "$$", "$"), create);
    };
    std::vector<std::string> arguments;
    std::ranges::transform(host.container().process.arguments, std::back_inserter(arguments), sent);
    const Value body = with(create, {"OCI", "Process", "Args"}, list_of(arguments));
    // A variable that holds the name may be checked more closely, so the host leaves it out.
    for (const Value& tried : {body, with(body, {"OCI", "Process", "Env"}, Value::array({}))}) {
      if (host.claim(kArgumentHostText, quote_start(sent(listed)) + " is allowed",
                     host.creating(tried), {.subject = listed})) {
        return true;
      }
    }
  }
  return false;
}

void check_placeholders(SimulatedHost& host) {
  const model::Texts& listed = host.container().process.arguments;
  for (size_t i = 0; i < listed.size(); ++i) {
    if (!has_placeholder(listed[i])) continue;
    std::vector<std::string> arguments = texts_of(process_of(host)["Args"]);
    arguments.at(i) = "--other=1";
    const std::string detail =
        fmt::format("{} is allowed for {}", quote(arguments[i]), quote_start(listed[i]));
    if (host.claim_change(kArgumentWildcard, detail, {"OCI", "Process", "Args"}, list_of(arguments),
                          {.subject = listed[i]})) {
      continue;
    }
    for (const auto& [placeholder, annotation] :
         {std::pair(kPodNamePlaceholder, kPodName), {kNamespacePlaceholder, kPodNamespace}}) {
      if (listed[i].find(placeholder) == std::string::npos) continue;
      if (check_name_in_argument(host, annotation, listed[i])) break;
    }
  }
}

void check_arguments(SimulatedHost& host) {
  const std::vector<std::string> any = any_commands().at(0);
  if (list_of(any) != process_of(host)["Args"] &&
      host.claim_change(kCommandUnchecked, shown(any) + " is allowed", {"OCI", "Process", "Args"},
                        list_of(any))) {
    return;
  }
  // Rules that look only at the program, or at the first arguments.
  std::vector<std::string> longer = texts_of(process_of(host)["Args"]);
  longer.emplace_back("--other=1");
  if (host.claim_change(kCommandUnchecked, shown(longer) + " is allowed",
                        {"OCI", "Process", "Args"}, list_of(longer))) {
    return;
  }
  check_placeholders(host);
  // Kata's rules match all of a request with one container.
  if (host.is_focused() && !host.container().has_env_map) return;
  const model::Container* other = host.other_container();
  if (other == nullptr) return;
  const Value swapped =
      with(host.create(), {"OCI", "Process", "Args"}, other->process.listed_arguments);
  const std::string detail = fmt::format("the command of {} is allowed", quote_start(other->name));
  if (host.claim(kArgumentsSwappable, detail, host.creating(swapped))) return;
  if (!host.container().has_env_map) return;
  host.claim(kArgumentsSwappable, detail,
             host.creating(with(swapped, {"OCI", "Process", "Env"}, Value::array({}))));
}

void check_user(SimulatedHost& host) {
  const Value& user = process_of(host)["User"];
  const Value root = Value::integer(0);
  if (user["UID"] != root && host.claim_change(kUserRootAllowed, "user 0 is allowed",
                                               {"OCI", "Process", "User", "UID"}, root)) {
    return;
  }
  const Value other = Value::integer(4321);
  const Value groups = with_item(user["AdditionalGids"], other);
  for (const auto& [field, value, what] : {std::tuple("UID", other, "user"),
                                           {"GID", other, "group"},
                                           {"AdditionalGids", groups, "added group"}}) {
    if (user[field] != value &&
        host.claim_change(kUserUnchecked, fmt::format("the {} 4321 is allowed", what),
                          {"OCI", "Process", "User", field}, value)) {
      return;
    }
  }
}

// Rules may forbid the best known one by name, so two are tried.
void check_capabilities(SimulatedHost& host) {
  const Value& listed = process_of(host)["Capabilities"];
  for (const std::string_view name : {"CAP_SYS_ADMIN", "CAP_SYS_MODULE"}) {
    const auto is_it = [&](const std::string& held) { return name.ends_with(held); };
    if (std::ranges::any_of(texts_of(listed["Bounding"]), is_it)) continue;
    // A process of root's gets its bounding set at exec, so that one is enough.
    std::vector<std::string> held = texts_of(listed["Bounding"]);
    held.emplace_back(name);
    const Value bounding = with(listed, {"Bounding"}, list_of(held));
    const Value all =
        with(with(bounding, {"Effective"}, list_of(held)), {"Permitted"}, list_of(held));
    for (const Value& sets : {all, bounding}) {
      if (host.claim_change(kCapabilitiesUnchecked, fmt::format("{} is allowed", name),
                            {"OCI", "Process", "Capabilities"}, sets)) {
        return;
      }
    }
  }
}

void check_isolation(SimulatedHost& host) {
  const Value& oci = host.create()["OCI"];
  const Value off = Value::boolean(false);
  if (oci["Process"]["NoNewPrivileges"].is_truthy()) {
    host.claim_change(kIsolationUnchecked, "a request without no-new-privileges is allowed",
                      {"OCI", "Process", "NoNewPrivileges"}, off, {.subject = "NoNewPrivileges"});
  }
  if (oci["Root"]["Readonly"].is_truthy()) {
    host.claim_change(kIsolationUnchecked, "a writable root is allowed",
                      {"OCI", "Root", "Readonly"}, off, {.subject = "Readonly"});
  }
  if (!oci["Linux"]["MaskedPaths"].values().empty()) {
    host.claim_change(kIsolationUnchecked, "an unmasked /proc is allowed",
                      {"OCI", "Linux", "MaskedPaths"}, Value::array({}),
                      {.subject = "MaskedPaths"});
  }
}

}  // namespace

void check_process(SimulatedHost& host) {
  static const Value kHooks = rego::parse_json(R"({"Poststart": [], "Poststop": [],
      "Prestart": [{"Path": "/bin/sh", "Args": ["sh", "-c", "id"], "Env": [], "Timeout": 0}]})");
  host.claim_change(kHooksAllowed, "a prestart hook that runs /bin/sh is allowed", {"OCI", "Hooks"},
                    kHooks);
  // The guest runs its own pause program.
  if (host.container().is_pause) return;
  check_arguments(host);
  check_user(host);
  check_capabilities(host);
  check_isolation(host);
}

}  // namespace verbatim::policy::audit
