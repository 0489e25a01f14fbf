#include "policy/guard/facts.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/escape.h"
#include "base/text.h"
#include "base/utf8.h"
#include "policy/model/environment.h"
#include "policy/values.h"

namespace verbatim::policy::guard {
namespace {

using model::Container;
using model::Texts;
using model::ValuePart;
using Role = model::DeclaredContainer::Role;

constexpr std::string_view kKataType = "io.katacontainers.pkg.oci.container_type";
constexpr std::string_view kTerminationPath = "io.kubernetes.container.terminationMessagePath";

std::string field_of(const Container& container, std::string_view rest) {
  return fmt::format("containers[{}].{}", container.index, rest);
}

// The one variable whose whole value is `placeholder`, from which the kubelet took it.
std::optional<std::string> source_of(const std::string& placeholder, const Container& container) {
  if (placeholder == kPodNamePlaceholder || placeholder == kNamespacePlaceholder)
    return placeholder;
  Texts names;
  for (const ListedVariable& variable : container.process.variables) {
    if (variable.entries == Texts{variable.name + "=" + placeholder})
      names.push_back(variable.name);
  }
  const bool has_one_value =
      placeholder != "$(resource-field)" && placeholder != "$(todo-annotation)";
  if (names.empty() || (names.size() > 1 && !has_one_value)) return std::nullopt;
  return names[0];
}

// What guard.rego's strict_fits takes.
Json value_facts(std::string_view value, const Container& container,
                 std::optional<std::string_view> variable) {
  using enum ValuePart::Kind;
  const std::vector<ValuePart> parts = model::parts_of(value, container, variable);
  if (parts.empty()) return "";
  if (parts.size() == 1 && parts[0].kind == kText) return parts[0].text;
  Json::Array joined;
  for (const auto& [kind, text] : parts) {
    const std::optional<std::string> source = kind == kPlaceholder ? source_of(text, container)
                                              : kind == kReference ? text
                                                                   : "";
    if (!source || *source == variable) return matching(model::shape_of(parts));
    joined.emplace_back(Json::Array{*source, kind == kReference ? "$(" + text + ")" : text});
  }
  return Json::Object{{"parts", std::move(joined)}};
}

Json::Object environment_facts(const Container& container, const Settings& settings) {
  Json::Object variables;
  Texts padded;
  for (const model::ExpectedVariable& variable : expected_variables(container, settings.manifest)) {
    if (variable.name.empty() || has_placeholder(variable.name)) {
      cannot_cover(field_of(container, "OCI.Process.Env"), "a name is empty or has a placeholder");
    }
    Json::Array values;
    for (const std::string& entry : variable.approved) {
      values.push_back(value_facts(variable_value(entry), container, variable.name));
    }
    Json::Object facts = {{"values", std::move(values)}};
    if (!variable.earlier.empty()) facts.emplace_back("earlier", array_of(variable.earlier));
    if (variable.is_optional) facts.emplace_back("optional", true);
    if (variable.yields_to_service) facts.emplace_back("or_service", true);
    variables.emplace_back(variable.name, std::move(facts));
    if (utf8::trim(variable.name) != variable.name) padded.emplace_back(utf8::trim(variable.name));
  }
  return {{"variables", std::move(variables)}, {"padded_names", array_of(padded)}};
}

Json::Object process_facts(const Container& container) {
  const model::Process& process = container.process;
  if (!process.user.uid || !process.user.gid || !process.user.name.empty()) {
    cannot_cover(field_of(container, "OCI.Process.User"), "it needs a UID and a GID, and no name");
  }
  Json::Array arguments;
  for (const std::string& argument : process.arguments) {
    arguments.push_back(value_facts(argument, container, std::nullopt));
  }
  // A runtime may repeat the user's own group among the others.
  std::set<int64_t> groups(process.user.additional_gids.begin(),
                           process.user.additional_gids.end());
  groups.insert(*process.user.gid);
  Json::Object capabilities;
  for (const std::string_view kind : model::kCapabilitySets) {
    std::set<std::string> names;
    for (const model::CapabilitySet& set : process.capability_sets) {
      for (const std::string& name : set.name == kind ? set.capabilities : Texts()) {
        names.insert(name.substr(name.starts_with("CAP_") ? 4 : 0));
      }
    }
    capabilities.emplace_back(kind, array_of(names));
  }
  return {{"arguments", std::move(arguments)}, {"folder", process.working_folder},
          {"terminal", process.terminal},      {"no_new_privileges", process.no_new_privileges},
          {"user", *process.user.uid},         {"group", *process.user.gid},
          {"groups", array_of(groups)},        {"capabilities", std::move(capabilities)}};
}

Json::Object isolation_facts(const Container& container) {
  const model::Linux& settings = container.linux_settings;
  Texts namespaces;
  for (const rego::Value& listed : settings.namespaces.values()) {
    if (!text_of(listed["Path"]).empty()) {
      cannot_cover(field_of(container, "OCI.Linux.Namespaces"), "one has a path");
    }
    namespaces.push_back(replaced(text_of(listed["Type"]), "mount", "mnt"));
  }
  return {
      {"shares_pids", container.shares_pid_namespace},
      {"namespaces", array_of(namespaces)},
      {"masked_paths", array_of(texts_of(settings.masked_paths))},
      {"read_only_paths", array_of(texts_of(settings.read_only_paths))},
      {"sysctls", settings.sysctls.keys().empty() ? Json::Object() : json_of(settings.sysctls)}};
}

// Releases list a name, a name with "$(generated-name)", or a pattern with or without anchors.
Json pod_name_facts(const std::string& listed) {
  if (listed.empty()) return matching("");
  if (listed.find("$(generated-name)") != listed.npos) {
    return matching(
        "^" + replaced(model::pattern_for_text(listed), R"(\$\(generated-name\))", ".+") + "$");
  }
  return listed.find_first_of("^$[\\") == listed.npos ? Json(listed)
                                                      : matching("^(?:" + listed + ")$");
}

Json::Object annotation_facts(const Container& container) {
  const Json::Object pinned = {
      {std::string(kContainerType), container.is_pause ? "sandbox" : "container"},
      {std::string(kKataType), container.is_pause ? "pod_sandbox" : "pod_container"}};
  model::TextMap optional;
  for (const auto& [key, value] : container.annotations) {
    if (key.starts_with("io.kubernetes.cri.") || key.starts_with("io.katacontainers.pkg.oci.") ||
        key == "nerdctl/network-namespace") {
      continue;
    }
    if (key.starts_with("io.kubernetes.cri-o.")) {
      cannot_cover(field_of(container, "OCI.Annotations"), "it has one of CRI-O's");
    }
    optional.emplace(key, value);
  }
  Json::Array patterns;
  for (const auto& [keys, values] : container.annotation_patterns) {
    // The host can read the file that this names, so it is the one that genpolicy has a mount for.
    if (keys == "^" + model::pattern_for_text(kTerminationPath) + "$") {
      optional.emplace(kTerminationPath, "/dev/termination-log");
    } else if (keys.starts_with(R"(^cdi\.k8s\.io/)") ||
               keys == R"(^io\.kubernetes\.container\.terminationMessagePolicy$)") {
      patterns.emplace_back(Json::Array{keys, values});
    } else {
      cannot_cover(field_of(container, "runtime_anno_patterns"),
                   quote_start(keys) + " is not known");
    }
  }
  return {{"pod_name", pod_name_facts(container.pod_name)},
          {"namespace", container.pod_namespace},
          {"annotations", pinned},
          {"optional_annotations", Json::Object(optional.begin(), optional.end())},
          {"annotation_patterns", std::move(patterns)}};
}

// The pause container has stage 0, each init container the next, and all others the last.
Json::Object order_facts(const Container& container, const Settings& settings) {
  if (container.is_pause) return {{"stage", 0}, {"last_stage", 0}, {"after", Json::Object()}};
  size_t stage = 1;
  Json::Object after = {{"", Json::Object()}};
  size_t last_stage = settings.manifest ? settings.manifest->containers.size() + 1 : 1;
  if (settings.manifest) {
    if (settings.manifest->find(container.name) == nullptr) {
      throw BadInput("manifest_differs", "the policy has the container " +
                                             quote_start(container.name) +
                                             ", and the manifest does not; run genpolicy again");
    }
    for (const model::DeclaredContainer& declared : settings.manifest->containers) {
      if (declared.name == container.name && declared.role == Role::kInit) last_stage = stage;
      if (declared.name == container.name || declared.role == Role::kMain) break;
      after = {{declared.name, declared.role == Role::kInit ? Json::Object{{"status", "ended"}}
                                                            : Json::Object{{"has_run", true}}}};
      ++stage;
    }
  }
  return {{"stage", stage}, {"last_stage", last_stage}, {"after", std::move(after)}};
}

// Older releases list a command as one line, which does not say where its arguments part.
Json::Array command_facts(const std::vector<Texts>& commands, const Texts& lines) {
  Json::Array facts(lines.begin(), lines.end());
  for (const Texts& command : commands) {
    if (std::ranges::none_of(lines,
                             [&](const auto& line) { return split_at(line, ' ') == command; })) {
      facts.push_back(array_of(command));
    }
  }
  return facts;
}

bool is_for_services(std::string_view pattern) { return pattern.starts_with("^$(svc_name"); }

void require_readable(const model::PolicyData& data, const Settings& settings) {
  for (const std::string& field : data.unread) {
    if (field.starts_with("containers") || field.starts_with("sandbox")) {
      cannot_cover(field, "it is unknown, or of an unknown type");
    }
  }
  if (std::ranges::count(data.containers, true, &Container::is_pause) != 1) {
    cannot_cover("containers", "it must list one pause container");
  }
  std::set<std::string_view> names;
  for (const Container& container : data.containers) {
    if (container.has_env_map) {
      cannot_cover(field_of(container, "env_map"), "it is for an agent that wraps its requests");
    }
    if (container.name.empty() || !names.insert(container.name).second) {
      cannot_cover(field_of(container, "OCI.Annotations"), "the container has no name of its own");
    }
  }
  for (const auto& declared : settings.manifest.value_or(model::DeclaredPod()).containers) {
    if (names.contains(declared.name)) continue;
    throw BadInput("manifest_differs", "the manifest has the container " +
                                           quote_start(declared.name) +
                                           ", and the policy does not; run genpolicy again");
  }
}

}  // namespace

void cannot_cover(const std::string& field, std::string_view cause) {
  throw CannotDecide("guard_unsupported",
                     fmt::format("the guard cannot cover policy_data.{}: {}", field, cause));
}

void needs_opening(Opening opening, const std::string& cause) {
  throw BadInput("guard_needs_allow",
                 fmt::format("{}, or pass --allow {}", cause, name_of(opening)));
}

Texts added_variable_patterns(const model::PolicyData& data) {
  Texts patterns;
  for (std::string pattern : data.request_defaults.environment_patterns) {
    if (is_for_services(pattern)) continue;
    for (const std::string_view key : {"ipv4_a", "ip_p", "dns_label"}) {
      pattern = replaced(pattern, fmt::format("$({})", key), data.common.text(key));
    }
    patterns.push_back(std::move(pattern));
  }
  return patterns;
}

bool has_service_links(const model::PolicyData& data, const Settings& settings) {
  return (!settings.manifest || settings.manifest->has_service_links) &&
         std::ranges::any_of(data.request_defaults.environment_patterns, is_for_services);
}

Json facts_of(const model::PolicyData& data, const Settings& settings) {
  require_readable(data, settings);
  Json::Object containers;
  std::set<std::string> volumes;
  for (const Container& container : data.containers) {
    Json::Object facts = {
        {"commands", command_facts(container.exec_commands, container.exec_lines)}};
    for (Json::Object part :
         {order_facts(container, settings), annotation_facts(container),
          file_facts(container, data, settings, volumes), process_facts(container),
          environment_facts(container, settings), isolation_facts(container)}) {
      std::ranges::move(part, std::back_inserter(facts));
    }
    containers.emplace_back(container.is_pause ? "" : container.name, std::move(facts));
  }

  const model::RequestDefaults& defaults = data.request_defaults;
  Json::Array commands = command_facts(defaults.exec_commands, defaults.exec_lines);
  if (settings.allows(Opening::kExecPatterns)) {
    std::ranges::transform(defaults.exec_patterns, std::back_inserter(commands), matching);
  }
  Json::Object facts = sandbox_facts(data, settings);
  facts.insert(
      facts.end(),
      {{"shares_pids", std::ranges::any_of(data.containers, &Container::shares_pid_namespace)},
       {"any_groups", settings.allows(Opening::kGroups)},
       {"refuses_trimmed", settings.refuses_trimmed},
       {"services", model::service_entries(has_service_links(data, settings))},
       {"variables", array_of(added_variable_patterns(data))},
       {"commands", std::move(commands)},
       {"volumes", array_of(volumes)}});
  facts.emplace_back("containers", std::move(containers));
  return facts;
}

std::vector<std::string> notes_on(const model::PolicyData& data, const Settings& settings) {
  std::vector<std::string> notes;
  if (!settings.manifest && data.containers.size() > 2) {
    notes.emplace_back(
        "only a manifest says which containers are init containers, so no order is pinned; harden "
        "the manifest for that");
  }
  const auto note_closed = [&](bool is_asked_for, Opening opening, std::string_view what) {
    if (!is_asked_for || settings.allows(opening)) return;
    notes.push_back(
        fmt::format("genpolicy's settings allow {}, which the guard denies without "
                    "--allow {}",
                    what, name_of(opening)));
  };
  const auto is_on = [&](std::string_view kind) {
    const auto found = data.request_defaults.others.find(kind);
    return found != data.request_defaults.others.end() && found->second.is_truthy();
  };
  note_closed(is_on("ReadStreamRequest"), Opening::kLogs, "reading a process's output");
  note_closed(is_on("WriteStreamRequest"), Opening::kStreamWrite, "writing to a process's input");
  note_closed(!data.request_defaults.exec_patterns.empty(), Opening::kExecPatterns,
              "commands by pattern");
  for (const Container& container : data.containers) {
    const std::string place = "container " + quote_start(container.name);
    if (container.process.user.additional_gids.empty() && !container.is_pause &&
        !settings.allows(Opening::kGroups)) {
      notes.push_back(place +
                      ": the policy lists no groups, so it is denied if its image puts its "
                      "user in some; use a newer genpolicy, or pass --allow groups");
    }
    if (settings.refuses_trimmed &&
        std::ranges::any_of(container.process.environment, is_trimmed)) {
      notes.push_back(place +
                      ": a variable would be trimmed, so the container can no longer "
                      "start; change it, or use the shim");
    }
  }
  return notes;
}

}  // namespace verbatim::policy::guard
