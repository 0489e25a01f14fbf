#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "pss/words.h"

// What Pod Security reads of a pod.
namespace verbatim::pss {

// In the order in which the API server visits them.
inline constexpr std::string_view kContainerLists[] = {"initContainers", "containers",
                                                       "ephemeralContainers"};

inline constexpr std::string_view kAppArmorAnnotation =
    "container.apparmor.security.beta.kubernetes.io/";
inline constexpr std::string_view kPodSeccompAnnotation =
    "seccomp.security.alpha.kubernetes.io/pod";
inline constexpr std::string_view kSeccompAnnotation =
    "container.seccomp.security.alpha.kubernetes.io/";

// Of a pod or of a container.
struct SecurityContext {
  bool privileged = false;
  bool host_process = false;
  std::optional<bool> allow_privilege_escalation;
  std::optional<bool> run_as_non_root;
  std::optional<int64_t> run_as_user;
  std::optional<std::string> proc_mount;
  std::optional<std::string> seccomp_type;
  std::optional<std::string> app_armor_type;
  std::string selinux_type;
  std::string selinux_user;
  std::string selinux_role;
  Words add;
  Words drop;
};

struct Container {
  std::string name;  // Such as "containers[0]" if it has none.
  std::string image;
  std::string_view list;  // One of kContainerLists.
  size_t index = 0;       // In that list.
  SecurityContext security;
  std::vector<int64_t> ports;
  std::vector<int64_t> host_ports;
  Words probe_hosts;
  Words ownership_commands;  // Such as chown, where its command or arguments name one.
  Words exec_handlers;       // The probes and hooks that run a command, such as "livenessProbe".
  bool mounts_volumes = false;

  bool is_init() const { return list == kContainerLists[0]; }
};

struct Volume {
  std::string name;
  std::string type;  // Such as "hostPath".
};

struct Pod {
  std::map<std::string, std::string> annotations;  // Those of AppArmor, seccomp and Kata's policy.
  Words host_namespaces;                           // Such as "hostPID".
  bool has_user_namespace = false;
  bool is_windows = false;
  bool is_peer_pod = false;  // Without init-data of its own, it gets the cluster's default.
  SecurityContext security;
  Words sysctls;
  std::vector<Container> containers;
  std::vector<Volume> volumes;

  // Whether it carries init-data or a Kata policy.
  bool is_confidential() const;
  const Container* find_container(std::string_view name) const;
};

bool is_kata_annotation(std::string_view name);

// The pod that the API server would make of a Pod or a pod template, with the defaults that
// change a verdict. Throws BadInput.
Pod read_pod(const Json& holder);

// Just what read_pod() reads, and the paths of mounts, for records that leave this machine. It has
// no environment, no policy, and of commands only words such as chown.
Json without_secrets(const Json& holder);

}  // namespace verbatim::pss
