#include <algorithm>

#include "policy/guard/guard.h"

namespace verbatim::policy::guard {
namespace {

constexpr Fault kFaults[] = {
    {"container", "OCI.Annotations", "run genpolicy and `harden --strict` on the pod as it is now"},
    {"fields", "",
     "turn off guest hooks, kernel modules, SELinux and seccomp profiles for this pod"},
    {"id", "container_id", "have the runtime use a new id of 64 hex digits for each create"},
    {"pod", "OCI.Annotations", "deploy the pod with the name and namespace that genpolicy saw"},
    {"order", "", "look in the runtime's log for an earlier create, start or removal that failed"},
    {"sandbox", "", "set shareProcessNamespace as genpolicy saw it, and use a plain host name"},
    {"annotation", "OCI.Annotations", "have the runtime pass on no annotation that is not listed"},
    {"image", "storages",
     "have the guest pull the listed image. If the node knows it by a tag too, containerd may send "
     "the tag: remove that tag from the node"},
    {"storage", "storages", "give genpolicy the runtime's own settings for emptyDir and shared_fs"},
    {"mount", "OCI.Mounts",
     "run genpolicy on the pod as it is deployed, after any webhook's changes"},
    {"device", "devices", "run genpolicy on the pod with the devices that it gets"},
    {"variable", "OCI.Process.Env",
     "run genpolicy with the ConfigMaps and Secrets as they are deployed, and in the pod's file"},
    {"arguments", "OCI.Process.Args", "run genpolicy on the pod with the command that it has now"},
    {"user", "OCI.Process.User",
     "set runAsUser, runAsGroup and supplementalGroups in the pod, or pass --allow groups"},
    {"capabilities", "OCI.Process.Capabilities",
     "give genpolicy the default capabilities of the node's runtime"},
    {"process", "OCI.Process", "leave out workingDir, which genpolicy ignores, and run it again"},
    {"isolation", "OCI.Linux", "run genpolicy on the pod with the securityContext that it has now"},
    {"command", "", "add the command to allowed_commands in genpolicy's settings"},
    {"exec", "",
     "Kata's Go runtime sends each exec without no-new-privileges, so under "
     "allowPrivilegeEscalation: "
     "false use an httpGet or tcpSocket probe; else run it as its container's user, with its "
     "environment"},
    {"copy", "", "mount the volume in one of the pod's containers, and keep its links inside it"},
    {"stream", "", "harden again with that --allow, if the host may see or send this data"},
};

}  // namespace

const Fault* fault_of(std::string_view objection) {
  const auto* found =
      std::ranges::find(kFaults, objection.substr(0, objection.find(':')), &Fault::id);
  return found == std::end(kFaults) ? nullptr : found;
}

}  // namespace verbatim::policy::guard
