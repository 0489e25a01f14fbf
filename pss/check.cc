// The checks of Pod Security admission. Their order, the versions at which they change and every
// word of their texts are facts of the API server, which the tests compare with its answers.

#include "pss/check.h"

#include <fmt/core.h>

#include <functional>
#include <set>

#include "base/escape.h"

namespace verbatim::pss {
namespace {

using Sorted = std::set<std::string>;
using Result = std::optional<std::pair<std::string, std::string>>;  // A reason and its detail.
using Test = std::function<bool(const SecurityContext&)>;

// The server puts quotes around a name, and escapes nothing.
template <typename Texts>
std::string in_quotes(const Texts& texts) {
  return '"' + joined(texts, "\", \"") + '"';
}

std::string plural(std::string_view noun, size_t count) {
  return std::string(noun) + (count == 1 ? "" : "s");
}

// `container "a"`, or `containers "a", "b"`.
template <typename Texts>
std::string named(std::string_view noun, const Texts& names) {
  return plural(noun, names.size()) + " " + in_quotes(names);
}

template <typename Texts>
std::string users(std::string_view noun, const Texts& names) {
  return named(noun, names) + (names.size() == 1 ? " uses" : " use");
}

Words containers_where(const Pod& pod, const Test& test) {
  Words names;
  for (const Container& container : pod.containers) {
    if (test(container.security)) names.push_back(container.name);
  }
  return names;
}

// Such as `container "a"`, or nothing.
Words container_setters(const Pod& pod, const Test& test) {
  const Words names = containers_where(pod, test);
  return names.empty() ? Words() : Words{named("container", names)};
}

// The same, after `pod` if its own context passes the test.
Words setters(const Pod& pod, const Test& test) {
  Words all = container_setters(pod, test);
  if (test(pod.security)) all.insert(all.begin(), "pod");
  return all;
}

Result blame(std::string reason, const Words& who, std::string_view what) {
  if (who.empty()) return std::nullopt;
  return std::pair(std::move(reason), fmt::format("{} {}", joined(who, " and "), what));
}

// Also adds each such type to `types`.
Test is_unconfined(std::optional<std::string> SecurityContext::*profile, Sorted& types) {
  return [profile, &types](const SecurityContext& context) {
    const std::optional<std::string>& type = context.*profile;
    if (!type || is_among(*type, {"RuntimeDefault", "Localhost"})) return false;
    types.insert(*type);
    return true;
  };
}

bool is_confining_annotation(std::string_view value) {
  return value == "runtime/default" || value.starts_with("localhost/");
}

bool skips_windows(const Pod& pod, int version) { return pod.is_windows && version >= 25; }
bool has_waiver(const Pod& pod, int version) { return pod.has_user_namespace && version >= 35; }

Result app_armor(const Pod& pod, int /*version*/) {
  Sorted types;
  Words who = setters(pod, is_unconfined(&SecurityContext::app_armor_type, types));
  Sorted annotations;
  for (const auto& [name, value] : pod.annotations) {
    if (name.starts_with(kAppArmorAnnotation) && !value.empty() &&
        !is_confining_annotation(value)) {
      annotations.insert(name + "=" + quote(value));
    }
  }
  if (!annotations.empty()) who.push_back(plural("annotation", annotations.size()));
  Words values(types.begin(), types.end());
  values.insert(values.end(), annotations.begin(), annotations.end());
  return blame(plural("forbidden AppArmor profile", values.size()), who,
               "must not set AppArmor profile type to " + in_quotes(values));
}

Result added_capabilities(const Pod& pod, bool (*is_allowed)(std::string_view)) {
  Sorted added;
  const Words who = container_setters(pod, [&](const SecurityContext& context) {
    Words forbidden = context.add;
    std::erase_if(forbidden, is_allowed);
    added.insert(forbidden.begin(), forbidden.end());
    return !forbidden.empty();
  });
  return blame("non-default capabilities", who,
               "must not include " + in_quotes(added) + " in securityContext.capabilities.add");
}

Result baseline_capabilities(const Pod& pod, int /*version*/) {
  return added_capabilities(pod, is_baseline_capability);
}

Result host_namespaces(const Pod& pod, int /*version*/) {
  if (pod.host_namespaces.empty()) return std::nullopt;
  return std::pair("host namespaces", joined(pod.host_namespaces, "=true, ") + "=true");
}

Result host_path_volumes(const Pod& pod, int /*version*/) {
  Words names;
  for (const Volume& volume : pod.volumes) {
    if (volume.type == "hostPath") names.push_back(volume.name);
  }
  if (names.empty()) return std::nullopt;
  return std::pair("hostPath volumes", named("volume", names));
}

Result host_ports(const Pod& pod, int /*version*/) {
  Words names;
  Sorted ports;
  for (const Container& container : pod.containers) {
    if (!container.host_ports.empty()) names.push_back(container.name);
    for (const int64_t port : container.host_ports) ports.insert(std::to_string(port));
  }
  if (names.empty()) return std::nullopt;
  return std::pair("hostPort", fmt::format("{} {} {}", users("container", names),
                                           plural("hostPort", ports.size()), joined(ports)));
}

Result probe_hosts(const Pod& pod, int /*version*/) {
  Sorted names;
  Sorted hosts;
  for (const Container& container : pod.containers) {
    if (!container.probe_hosts.empty()) names.insert(container.name);
    hosts.insert(container.probe_hosts.begin(), container.probe_hosts.end());
  }
  if (names.empty()) return std::nullopt;
  const std::string reason = "probe or lifecycle host";
  return std::pair(reason, users("container", names) + " " + named(reason, hosts));
}

Result privileged(const Pod& pod, int /*version*/) {
  return blame("privileged", container_setters(pod, &SecurityContext::privileged),
               "must not set securityContext.privileged=true");
}

Result restricted_proc_mount(const Pod& pod, int /*version*/) {
  Sorted types;
  const Words who = container_setters(pod, [&](const SecurityContext& context) {
    if (context.proc_mount.value_or("Default") == "Default") return false;
    types.insert(*context.proc_mount);
    return true;
  });
  return blame("procMount", who, "must not set securityContext.procMount to " + in_quotes(types));
}

Result baseline_proc_mount(const Pod& pod, int version) {
  return has_waiver(pod, version) ? std::nullopt : restricted_proc_mount(pod, version);
}

Result selinux(const Pod& pod, int version) {
  Sorted types;
  bool sets_user = false;
  bool sets_role = false;
  const Words who = setters(pod, [&](const SecurityContext& context) {
    const std::string& type = context.selinux_type;
    const bool is_usual =
        is_among(type, {"", "container_t", "container_init_t", "container_kvm_t"}) ||
        (version >= 31 && type == "container_engine_t");
    if (!is_usual) types.insert(type);
    sets_user |= !context.selinux_user.empty();
    sets_role |= !context.selinux_role.empty();
    return !is_usual || !context.selinux_user.empty() || !context.selinux_role.empty();
  });
  Words faults;
  if (!types.empty()) faults.push_back(named("type", types));
  if (sets_user) faults.emplace_back("user may not be set");
  if (sets_role) faults.emplace_back("role may not be set");
  return blame("seLinuxOptions", who,
               "set forbidden securityContext.seLinuxOptions: " + joined(faults, "; "));
}

Result seccomp_annotations(const Pod& pod) {
  Sorted forbidden;
  for (const auto& [name, value] : pod.annotations) {
    const bool applies = name.starts_with(kSeccompAnnotation)
                             ? pod.find_container(name.substr(kSeccompAnnotation.size())) != nullptr
                             : name == kPodSeccompAnnotation;
    if (applies && !is_confining_annotation(value) && value != "docker/default") {
      forbidden.insert(name + "=" + quote(value));
    }
  }
  if (forbidden.empty()) return std::nullopt;
  return std::pair("seccompProfile",
                   plural("forbidden annotation", forbidden.size()) + " " + joined(forbidden));
}

Result baseline_seccomp(const Pod& pod, int version) {
  if (version < 19) return seccomp_annotations(pod);
  Sorted types;
  const Words who = setters(pod, is_unconfined(&SecurityContext::seccomp_type, types));
  return blame("seccompProfile", who,
               "must not set securityContext.seccompProfile.type to " + in_quotes(types));
}

Result sysctls(const Pod& pod, int version) {
  Words names = pod.sysctls;
  std::erase_if(names, [&](const std::string& name) { return is_safe_sysctl(name, version); });
  if (names.empty()) return std::nullopt;
  return std::pair("forbidden sysctls", joined(names));
}

Result host_process(const Pod& pod, int /*version*/) {
  return blame("hostProcess", setters(pod, &SecurityContext::host_process),
               "must not set securityContext.windowsOptions.hostProcess=true");
}

Result privilege_escalation(const Pod& pod, int version) {
  if (skips_windows(pod, version)) return std::nullopt;
  const auto may = [](const SecurityContext& one) {
    return one.allow_privilege_escalation != false;
  };
  return blame("allowPrivilegeEscalation != false", container_setters(pod, may),
               "must set securityContext.allowPrivilegeEscalation=false");
}

Result restricted_capabilities(const Pod& pod, int version) {
  if (skips_windows(pod, version)) return std::nullopt;
  const auto keeps_some = [](const SecurityContext& one) { return !is_among("ALL", one.drop); };
  const auto is_allowed = [](std::string_view name) { return name == "NET_BIND_SERVICE"; };
  Words details = container_setters(pod, keeps_some);
  if (!details.empty()) details[0] += R"( must set securityContext.capabilities.drop=["ALL"])";
  if (const Result added = added_capabilities(pod, is_allowed)) details.push_back(added->second);
  if (details.empty()) return std::nullopt;
  return std::pair("unrestricted capabilities", joined(details, "; "));
}

Result volume_types(const Pod& pod, int /*version*/) {
  Words names;
  Sorted types;
  for (const auto& [name, type] : pod.volumes) {
    if (is_among(type, {"configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image",
                        "persistentVolumeClaim", "projected", "secret"})) {
      continue;
    }
    constexpr std::string_view kNamed =
        "awsElasticBlockStore azureDisk azureFile cephfs cinder fc flexVolume flocker "
        "gcePersistentDisk gitRepo glusterfs hostPath iscsi nfs photonPersistentDisk "
        "portworxVolume quobyte rbd scaleIO storageos vsphereVolume";
    names.push_back(name);
    types.insert(is_among(type, words_of(kNamed, " ")) ? type : "unknown");
  }
  if (names.empty()) return std::nullopt;
  return std::pair("restricted volume types",
                   users("volume", names) + " " + named("restricted volume type", types));
}

// For a field that neither the pod nor these containers set.
Result blame_unset(std::string reason, const Words& names, std::string_view what) {
  if (names.empty()) return std::nullopt;
  return blame(std::move(reason), {"pod or " + named("container", names)}, what);
}

Result non_root(const Pod& pod, int version) {
  if (has_waiver(pod, version)) return std::nullopt;
  const std::string reason = "runAsNonRoot != true";
  const auto refuses = [](const SecurityContext& one) { return one.run_as_non_root == false; };
  Result set =
      blame(reason, setters(pod, refuses), "must not set securityContext.runAsNonRoot=false");
  if (set || pod.security.run_as_non_root.has_value()) return set;
  const auto is_unset = [](const SecurityContext& one) { return !one.run_as_non_root.has_value(); };
  return blame_unset(reason, containers_where(pod, is_unset),
                     "must set securityContext.runAsNonRoot=true");
}

Result root_user(const Pod& pod, int version) {
  if (has_waiver(pod, version)) return std::nullopt;
  const auto is_root = [](const SecurityContext& one) { return one.run_as_user == 0; };
  return blame("runAsUser=0", setters(pod, is_root), "must not set runAsUser=0");
}

Result restricted_seccomp(const Pod& pod, int version) {
  if (skips_windows(pod, version)) return std::nullopt;
  Result set = baseline_seccomp(pod, version);
  if (set || pod.security.seccomp_type) return set;
  const auto is_unset = [](const SecurityContext& one) { return !one.seccomp_type; };
  return blame_unset(
      "seccompProfile", containers_where(pod, is_unset),
      R"(must set securityContext.seccompProfile.type to "RuntimeDefault" or "Localhost")");
}

struct Check {
  std::string_view name;
  Level level;
  Result (*run)(const Pod&, int version);
  int since = 0;
  std::string_view replaces;
};

constexpr Check kChecks[] = {
    {"appArmorProfile", Level::kBaseline, app_armor},
    {"capabilities_baseline", Level::kBaseline, baseline_capabilities},
    {"hostNamespaces", Level::kBaseline, host_namespaces},
    {"hostPathVolumes", Level::kBaseline, host_path_volumes},
    {"hostPorts", Level::kBaseline, host_ports},
    {"hostProbesAndHostLifecycle", Level::kBaseline, probe_hosts, 34},
    {"privileged", Level::kBaseline, privileged},
    {"procMount", Level::kBaseline, baseline_proc_mount},
    {"seLinuxOptions", Level::kBaseline, selinux},
    {"seccompProfile_baseline", Level::kBaseline, baseline_seccomp},
    {"sysctls", Level::kBaseline, sysctls},
    {"windowsHostProcess", Level::kBaseline, host_process},
    {"allowPrivilegeEscalation", Level::kRestricted, privilege_escalation, 8},
    {"capabilities_restricted", Level::kRestricted, restricted_capabilities, 22,
     "capabilities_baseline"},
    {"procMount_restricted", Level::kRestricted, restricted_proc_mount, 35, "procMount"},
    {"restrictedVolumes", Level::kRestricted, volume_types, 0, "hostPathVolumes"},
    {"runAsNonRoot", Level::kRestricted, non_root},
    {"runAsUser", Level::kRestricted, root_user, 23},
    {"seccompProfile_restricted", Level::kRestricted, restricted_seccomp, 19,
     "seccompProfile_baseline"},
};

bool is_made(const Check& wanted, Standard standard) {
  const auto applies = [&](const Check& one) {
    return one.level <= standard.level && one.since <= standard.version;
  };
  return applies(wanted) && std::ranges::none_of(kChecks, [&](const Check& other) {
           return other.replaces == wanted.name && applies(other);
         });
}

}  // namespace

Violations check(const Pod& pod, Standard standard) {
  Violations violations;
  for (const Check& one : kChecks) {
    if (!is_made(one, standard)) continue;
    if (const Result result = one.run(pod, standard.version)) {
      violations.push_back({one.name, result->first, result->second});
    }
  }
  return violations;
}

std::vector<std::string_view> checks_of(Standard standard) {
  std::vector<std::string_view> names;
  for (const Check& one : kChecks) {
    if (is_made(one, standard)) names.push_back(one.name);
  }
  return names;
}

bool changes_checks(int version) {
  constexpr int kChanges[] = {0, 8, 19, 22, 23, 25, 27, 29, 31, 32, 34, 35, 37};
  return version > kNewestVersion || std::ranges::count(kChanges, version) > 0;
}

Words texts_of(const Violations& violations) {
  Words texts;
  for (const Violation& violation : violations) texts.push_back(violation.text());
  return texts;
}

bool is_baseline_capability(std::string_view name) {
  return is_among(name,
                  {"AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD",
                   "NET_BIND_SERVICE", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"});
}

bool is_safe_sysctl(std::string_view name, int version) {
  constexpr std::pair<std::string_view, int> kSafeSince[] = {
      {"kernel.shm_rmid_forced", 0},
      {"net.ipv4.ip_local_port_range", 0},
      {"net.ipv4.ip_unprivileged_port_start", 0},
      {"net.ipv4.ping_group_range", 0},
      {"net.ipv4.tcp_syncookies", 0},
      {"net.ipv4.ip_local_reserved_ports", 27},
      {"net.ipv4.tcp_fin_timeout", 29},
      {"net.ipv4.tcp_keepalive_intvl", 29},
      {"net.ipv4.tcp_keepalive_probes", 29},
      {"net.ipv4.tcp_keepalive_time", 29},
      {"net.ipv4.tcp_rmem", 32},
      {"net.ipv4.tcp_wmem", 32},
      {"net.ipv4.tcp_notsent_lowat", 37},
      {"net.ipv4.tcp_slow_start_after_idle", 37},
  };
  return std::ranges::any_of(
      kSafeSince, [&](const auto& safe) { return safe.first == name && safe.second <= version; });
}

}  // namespace verbatim::pss
