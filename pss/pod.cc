#include "pss/pod.h"

#include <fmt/core.h>

#include <set>

#include "base/escape.h"
#include "initdata/annotation.h"
#include "pss/field.h"

namespace verbatim::pss {
namespace {

using Keys = std::initializer_list<std::string_view>;

constexpr std::string_view kProbes[] = {"livenessProbe", "readinessProbe", "startupProbe"};
constexpr std::string_view kHooks[] = {"postStart", "preStop"};
constexpr std::string_view kNetworkActions[] = {"httpGet", "tcpSocket"};

bool is_read(std::string_view annotation) {
  return annotation.starts_with(kAppArmorAnnotation) || annotation == kPodSeccompAnnotation ||
         annotation.starts_with(kSeccompAnnotation) || is_kata_annotation(annotation);
}

std::optional<std::string> profile_type(const Field& profile) {
  return profile ? std::optional(profile["type"].text()) : std::nullopt;
}

SecurityContext read_security(const Field& context) {
  return {.privileged = context["privileged"].flag() == true,
          .host_process = context["windowsOptions"]["hostProcess"].flag() == true,
          .allow_privilege_escalation = context["allowPrivilegeEscalation"].flag(),
          .run_as_non_root = context["runAsNonRoot"].flag(),
          .run_as_user = context["runAsUser"].integer(),
          .proc_mount = context["procMount"].optional_text(),
          .seccomp_type = profile_type(context["seccompProfile"]),
          .app_armor_type = profile_type(context["appArmorProfile"]),
          .selinux_type = context["seLinuxOptions"]["type"].text(),
          .selinux_user = context["seLinuxOptions"]["user"].text(),
          .selinux_role = context["seLinuxOptions"]["role"].text(),
          .add = context["capabilities"]["add"].texts(),
          .drop = context["capabilities"]["drop"].texts()};
}

Words probe_hosts(const Field& container) {
  Words hosts;
  const auto add = [&](const Field& handler) {
    for (const std::string_view action : kNetworkActions) {
      std::string host = handler[action]["host"].text();
      if (!host.empty()) hosts.push_back(std::move(host));
    }
  };
  for (const std::string_view probe : kProbes) add(container[probe]);
  for (const std::string_view hook : kHooks) add(container["lifecycle"][hook]);
  return hosts;
}

Words exec_handlers(const Field& container) {
  Words names;
  for (const std::string_view probe : kProbes) {
    if (container[probe]["exec"]) names.emplace_back(probe);
  }
  for (const std::string_view hook : kHooks) {
    if (container["lifecycle"][hook]["exec"]) names.emplace_back(hook);
  }
  return names;
}

Words ownership_commands(const Field& container) {
  const std::string line = container["command"].json().dump() + container["args"].json().dump();
  Words found;
  for (const char* command : {"chgrp", "chmod", "chown", "setfacl"}) {
    if (line.find(command) != line.npos) found.emplace_back(command);
  }
  return found;
}

Container read_container(const Field& field, bool has_host_network) {
  Container container{.name = field["name"].text(),
                      .image = field["image"].text(),
                      .security = read_security(field["securityContext"]),
                      .probe_hosts = probe_hosts(field),
                      .ownership_commands = ownership_commands(field),
                      .exec_handlers = exec_handlers(field),
                      .mounts_volumes = !field["volumeMounts"].items().empty()};
  for (const Field& port : field["ports"].items()) {
    container.ports.push_back(port["containerPort"].integer().value_or(0));
    int64_t host_port = port["hostPort"].integer().value_or(0);
    // The server does this for pods only, so its warning about a template lacks the hostPort.
    if (host_port == 0 && has_host_network) host_port = container.ports.back();
    if (host_port != 0) container.host_ports.push_back(host_port);
  }
  return container;
}

Volume read_volume(const Field& field) {
  Words types = field.keys();
  std::erase(types, "name");
  if (types.size() > 1) throw field.error("pod_invalid", "this volume has more than one type");
  return {field["name"].text(), types.empty() ? "emptyDir" : types[0]};
}

// The server copies this old annotation to the field before admission, and so names both.
void copy_app_armor_annotations(Pod& pod) {
  if (pod.is_windows || pod.security.app_armor_type == "Unconfined") return;
  for (Container& container : pod.containers) {
    const auto found = pod.annotations.find(std::string(kAppArmorAnnotation) + container.name);
    if (found == pod.annotations.end() || found->second != "unconfined") continue;
    if (!container.security.app_armor_type) container.security.app_armor_type = "Unconfined";
  }
}

Json::Object only(const Field& object, Keys keys) {
  Json::Object kept;
  for (const std::string_view key : keys) {
    if (object[key]) kept.emplace_back(key, object[key].json());
  }
  return kept;
}

Json::Array each_with_only(const Field& list, Keys keys) {
  Json::Array kept;
  for (const Field& item : list.items()) kept.emplace_back(only(item, keys));
  return kept;
}

void keep_handler(const Field& holder, std::string_view handler, Json::Object& kept) {
  Json::Object actions;
  for (const std::string_view action : kNetworkActions) {
    const Field target = holder[handler][action];
    if (target["host"]) actions.emplace_back(action, only(target, {"host"}));
  }
  if (holder[handler]["exec"]) actions.emplace_back("exec", Json::Object());
  if (!actions.empty()) kept.emplace_back(handler, actions);
}

Json container_without_secrets(const Field& container) {
  Json::Object kept = only(container, {"name", "image", "ports", "securityContext"});
  kept.emplace_back("command", json_of(ownership_commands(container)));
  kept.emplace_back("volumeMounts",
                    each_with_only(container["volumeMounts"], {"name", "mountPath", "readOnly"}));
  for (const std::string_view probe : kProbes) keep_handler(container, probe, kept);
  Json::Object hooks;
  for (const std::string_view hook : kHooks) keep_handler(container["lifecycle"], hook, hooks);
  if (!hooks.empty()) kept.emplace_back("lifecycle", hooks);
  return kept;
}

}  // namespace

bool is_kata_annotation(std::string_view name) {
  return is_among(name, {initdata::kInitdataAnnotation, initdata::kPeerPodAnnotation,
                         initdata::kPolicyAnnotation});
}

bool Pod::is_confidential() const {
  return std::ranges::any_of(annotations, [](const auto& annotation) {
    return is_kata_annotation(annotation.first) && !annotation.second.empty();
  });
}

const Container* Pod::find_container(std::string_view name) const {
  const auto found = std::ranges::find(containers, name, &Container::name);
  return found == containers.end() ? nullptr : &*found;
}

Pod read_pod(const Json& holder) {
  const Field spec = Field(holder)["spec"];
  Pod pod{.has_user_namespace = spec["hostUsers"].flag() == false,
          .is_windows = spec["os"]["name"].text() == "windows",
          .is_peer_pod = spec["runtimeClassName"].text().starts_with("kata-remote"),
          .security = read_security(spec["securityContext"])};
  const Field annotations = Field(holder)["metadata"]["annotations"];
  for (const std::string& name : annotations.keys()) {
    if (is_read(name)) pod.annotations[name] = annotations[name].text();
  }
  for (const char* name : {"hostNetwork", "hostPID", "hostIPC"}) {
    if (spec[name].flag() == true) pod.host_namespaces.emplace_back(name);
  }
  for (const Field& sysctl : spec["securityContext"]["sysctls"].items()) {
    pod.sysctls.push_back(sysctl["name"].text());
  }
  std::set<std::string> names;
  for (const std::string_view list : kContainerLists) {
    size_t index = 0;
    for (const Field& field : spec[list].items()) {
      Container container = read_container(field, is_among("hostNetwork", pod.host_namespaces));
      if (container.name.empty()) container.name = fmt::format("{}[{}]", list, index);
      if (!names.insert(container.name).second) {
        throw field.error("pod_invalid", "another container is named " + quote(container.name));
      }
      container.list = list;
      container.index = index++;
      pod.containers.push_back(std::move(container));
    }
  }
  if (pod.containers.empty()) throw spec.error("pod_invalid", "there is no container");
  for (const Field& volume : spec["volumes"].items()) pod.volumes.push_back(read_volume(volume));
  copy_app_armor_annotations(pod);
  return pod;
}

Json without_secrets(const Json& holder) {
  const Field spec = Field(holder)["spec"];
  Json::Object kept = only(spec, {"hostNetwork", "hostPID", "hostIPC", "hostUsers", "os",
                                  "runtimeClassName", "securityContext"});
  for (const std::string_view list : kContainerLists) {
    Json::Array containers;
    for (const Field& field : spec[list].items()) {
      containers.push_back(container_without_secrets(field));
    }
    if (!containers.empty()) kept.emplace_back(list, containers);
  }
  Json::Array volumes;
  for (const Field& field : spec["volumes"].items()) {
    const Volume volume = read_volume(field);
    volumes.emplace_back(Json::Object{{"name", volume.name},
                                      {volume.type, only(field["hostPath"], {"path", "type"})}});
  }
  kept.emplace_back("volumes", volumes);
  Json::Object annotations;
  for (const auto& [name, value] : read_pod(holder).annotations) {
    annotations.emplace_back(name, is_kata_annotation(name) && !value.empty() ? "omitted" : value);
  }
  return Json::Object{{"metadata", Json::Object{{"annotations", annotations}}}, {"spec", kept}};
}

}  // namespace verbatim::pss
