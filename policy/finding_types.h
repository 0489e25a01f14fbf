#pragma once

#include <cstdint>
#include <string_view>

namespace verbatim::policy {

// What a finding means to those who build on the audit.
enum class Effect {
  kVoidsPolicy,    // The host is shown to get around the whole policy.
  kMayVoidPolicy,  // That cannot be ruled out.
  kUnconfirmed,    // No allowed request was found, so nothing is known of what else would pass.
  kAllowsExec,     // Its example ends with an exec that the policy allows.
  kOther,
};

// Whether `harden --strict` takes a finding away. That is then its remedy, where it can be used.
enum class UnderGuard { kClosedByGuard, kLeftByGuard };

// Every kind of finding, in the order of a report: its type, its id (stable, for programs), its
// severity, its effect and its UnderGuard; then its summary, more about it, and its remedy without
// the guard. Those of find_loopholes() are also `verify`'s warnings.
// clang-format off
#define VERBATIM_FINDING_TYPES(ROW) \
  ROW(kPolicyAbsent, "policy_absent", kHigh, kMayVoidPolicy, kLeftByGuard, \
      "there is no policy", \
      "The init-data has no policy.rego, so the guest image's own policy applies.", \
      "add a policy with genpolicy") \
  ROW(kPolicyNotEnforced, "policy_not_enforced", kHigh, kVoidsPolicy, kClosedByGuard, \
      "the policy fails open", \
      "AllowRequestsFailingPolicy is true, so the agent serves what the policy denies.", \
      "set AllowRequestsFailingPolicy to false") \
  ROW(kPolicyReplaceable, "policy_replaceable", kHigh, kVoidsPolicy, kClosedByGuard, \
      "the host can replace the policy", \
      "SetPolicyRequest is allowed, so the attested policy need not be the one in force.", \
      "set SetPolicyRequest to false") \
  ROW(kPolicyMayBeReplaceable, "policy_may_be_replaceable", kHigh, kMayVoidPolicy, kClosedByGuard, \
      "the host may be able to replace the policy", \
      "SetPolicyRequest depends on the request or on the state.", \
      "set SetPolicyRequest to false") \
  ROW(kPolicyNotForKata, "policy_not_for_kata", kHigh, kMayVoidPolicy, kLeftByGuard, \
      "the policy is not Kata's", \
      "Kata's agent asks only the package agent_policy.", \
      "name the package agent_policy") \
  ROW(kPolicyUndecided, "policy_undecided", kHigh, kMayVoidPolicy, kLeftByGuard, \
      "the policy cannot be judged", \
      "The policy uses something that Verbatim cannot evaluate, or its data is ambiguous.", \
      "remove what the finding names, or review the policy by hand") \
  ROW(kPodCannotStart, "pod_cannot_start", kHigh, kOther, kLeftByGuard, \
      "the pod cannot start under this policy", \
      "The policy denies a request without which the runtime starts no pod.", \
      "allow the requests that the finding names") \
  ROW(kContainerAny, "container_any", kHigh, kOther, kClosedByGuard, \
      "the host can create any container", \
      "A container with an image and a command of the host's choice is allowed in the pod.", \
      "have CreateContainerRequest compare the pull storage's source, and the arguments") \
  ROW(kExecAny, "exec_any", kHigh, kAllowsExec, kClosedByGuard, \
      "the host can run any command in a container", \
      "An exec of a shell with a script of the host's choice is allowed.", \
      "allow only whole commands in ExecProcessRequest, and no pattern") \
  ROW(kRulesUnknown, "rules_unknown", kHigh, kOther, kClosedByGuard, \
      "the rules are of no known release, so policy_data proves nothing", \
      "Every other finding still holds, but the absence of one proves nothing.", \
      "review the rules and waive this finding, or use genpolicy and `verbatim harden --strict`") \
  ROW(kContainerUnconfirmed, "container_unconfirmed", kHigh, kUnconfirmed, kClosedByGuard, \
      "no request was found that creates the container", \
      "The audit could not test this container, so nothing is known of what else would pass.", \
      "replay a real request with `verbatim eval`, and review the rules by hand") \
  ROW(kImageUnchecked, "image_unchecked", kHigh, kOther, kClosedByGuard, \
      "the rules never compare the image", \
      "The host can run another image with this container's variables and secrets.", \
      "name the image by digest, and compare it with the pull storage's source, with no --allow") \
  ROW(kRootReplaceable, "root_replaceable", kHigh, kOther, kClosedByGuard, \
      "the host can make its own files a container's root", \
      "A root folder or a disk that the host has filled is allowed in place of the image.", \
      "require one pull storage, mounted at a root path that is compared as a whole") \
  ROW(kPauseReplaceable, "pause_replaceable", kHigh, kOther, kClosedByGuard, \
      "the host can run its own image as the pause container", \
      "The pull storage's options decide whether the agent uses the guest's pause image.", \
      "require that the sandbox's pull storage has the source \"pause\"") \
  ROW(kPullMountPoint, "pull_mount_point", kHigh, kOther, kClosedByGuard, \
      "a pulled image can be mounted anywhere (GHSA-fmg6-v47x-52wr)", \
      "The rules do not compare a pull storage's mount point, so the host can fill folders such" \
      " as /dev/shm, or mount the guest's files in a container.", \
      "use the rules of Kata 4.1.0 or later, or compare the mount point with the root's path") \
  ROW(kCopyFileAnywhere, "copy_file_anywhere", kHigh, kOther, kClosedByGuard, \
      "CopyFile can write outside the shared folder", \
      "The policy lets the host write into a container's root. Newer agents refuse that " \
      "themselves.", \
      "limit the path in CopyFileRequest to the shared folder, without \"..\"") \
  ROW(kCopyFileSymlink, "copy_file_symlink", kHigh, kOther, kClosedByGuard, \
      "CopyFile can plant a symbolic link that leads out (GHSA-q49m-57vm-c8cc)", \
      "The host can copy a link into the shared folder, and then write through it or mount it.", \
      "use the rules of Kata 3.31 or later, or judge a link's target in CopyFileRequest") \
  ROW(kCommandUnchecked, "command_unchecked", kHigh, kOther, kClosedByGuard, \
      "the host chooses a container's command", \
      "A create request with other arguments is allowed.", \
      "compare OCI.Process.Args as a whole") \
  ROW(kArgumentWildcard, "argument_wildcard", kHigh, kOther, kClosedByGuard, \
      "the host chooses an argument", \
      "An argument has a placeholder for which the rules take any text.", \
      "pass the value in a variable, and not in an argument") \
  ROW(kArgumentHostText, "argument_host_text", kHigh, kOther, kClosedByGuard, \
      "the host chooses part of an argument, through the pod's name", \
      "The rules put the pod's name into an argument, and take a name that holds shell text.", \
      "pass the name in a variable, and not in an argument") \
  ROW(kArgumentsSwappable, "arguments_swappable", kHigh, kOther, kClosedByGuard, \
      "the host can run another container's arguments", \
      "The rules match the arguments and the rest of a request with different containers.", \
      "compare all of a request with one container") \
  ROW(kUserRootAllowed, "user_root_allowed", kHigh, kOther, kClosedByGuard, \
      "the host can run a container as root", \
      "The container is listed with another user, and user 0 is allowed too.", \
      "compare OCI.Process.User") \
  ROW(kCapabilitiesUnchecked, "capabilities_unchecked", kHigh, kOther, kClosedByGuard, \
      "the host can add capabilities", \
      "A create request with a capability that is not listed is allowed.", \
      "compare each set of OCI.Process.Capabilities") \
  ROW(kContainerPrivileged, "container_privileged", kHigh, kOther, kLeftByGuard, \
      "a container is privileged in the guest", \
      "The pod itself asks for a capability with which a process can take over the guest, and " \
      "read every container's secrets.", \
      "drop `privileged` or that capability from the container's securityContext") \
  ROW(kProgramFromHost, "program_from_host", kHigh, kOther, kLeftByGuard, \
      "the host supplies code that a container runs", \
      "The pod itself mounts a volume over programs or libraries, and no policy pins a volume's " \
      "content.", \
      "put the program in the image, or in the command") \
  ROW(kHooksAllowed, "hooks_allowed", kHigh, kOther, kClosedByGuard, \
      "the host can run a program in the guest, as a hook", \
      "The agent runs the hooks of a create request as root, outside the container.", \
      "require that OCI.Hooks is null") \
  ROW(kMountUnchecked, "mount_unchecked", kHigh, kOther, kClosedByGuard, \
      "the host can mount other files in a container", \
      "A mount that is not listed, or a listed one with another source, is allowed.", \
      "compare the destination, source and options of each of OCI.Mounts") \
  ROW(kStorageUnchecked, "storage_unchecked", kHigh, kOther, kClosedByGuard, \
      "the host can mount a disk of its own in the guest", \
      "A create request with a storage that is not listed is allowed.", \
      "compare each of a create request's storages") \
  ROW(kDeviceUnchecked, "device_unchecked", kHigh, kOther, kClosedByGuard, \
      "the host can give a container another device", \
      "A create request with a device that is not listed is allowed.", \
      "compare devices and OCI.Linux.Devices") \
  ROW(kSandboxUnchecked, "sandbox_unchecked", kHigh, kOther, kClosedByGuard, \
      "the host can add hooks, kernel modules or disks to the sandbox", \
      "CreateSandboxRequest takes a folder of hooks, a kernel module or a storage that is not " \
      "listed.", \
      "have CreateSandboxRequest compare guest_hook_path, kernel_modules and storages") \
  ROW(kSwapAllowed, "swap_allowed", kHigh, kOther, kClosedByGuard, \
      "the host can have the guest swap to the host's disk", \
      "Memory that is swapped out leaves the TEE in the clear, and the host can change it.", \
      "deny AddSwapRequest and AddSwapPathRequest") \
  ROW(kEnvDangerousName, "env_dangerous_name", kHigh, kOther, kLeftByGuard, \
      "the host can add a variable that loads code or redirects traffic", \
      "A name such as LD_PRELOAD, NODE_OPTIONS or HTTPS_PROXY is allowed.", \
      "give it a fixed value, narrow allow_env_regex in genpolicy's settings, or have the rules " \
      "compare the variables") \
  ROW(kEnvPatternOverride, "env_pattern_override", kHigh, kOther, kClosedByGuard, \
      "a pattern lets the host override a listed variable", \
      "A pattern for added variables also admits another value for a listed name.", \
      "narrow allow_env_regex in genpolicy's settings") \
  ROW(kPatternUnanchored, "pattern_unanchored", kHigh, kOther, kLeftByGuard, \
      "a pattern admits text around what it names", \
      "A pattern for variables or commands need only match a part of the text.", \
      "put the whole pattern between \"^(?:\" and \")$\"") \
  ROW(kExecEnvUnchecked, "exec_env_unchecked", kHigh, kOther, kClosedByGuard, \
      "the host chooses the environment of an exec", \
      "With LD_PRELOAD or PATH, the host can turn a listed command into another.", \
      "have ExecProcessRequest compare process.Env") \
  ROW(kStreamWrite, "stream_write", kHigh, kOther, kClosedByGuard, \
      "the host can write to a process's input", \
      "WriteStreamRequest is allowed, for every process of the pod.", \
      "deny WriteStreamRequest, and do not pass --allow stream-write") \
  ROW(kSettingsUnreadable, "settings_unreadable", kHigh, kOther, kLeftByGuard, \
      "a settings file in the init-data cannot be parsed", \
      "The attestation agent or the data hub does not start with this aa.toml or cdh.toml.", \
      "mend the file, and pack the init-data again") \
  ROW(kKeyBrokerPlain, "key_broker_plain", kHigh, kOther, kLeftByGuard, \
      "the guest reaches its key broker without TLS", \
      "The host can then answer in its place, and supply its own secrets and image policy.", \
      "use an https URL, and give its certificate") \
  ROW(kCredentialsInClear, "credentials_in_clear", kHigh, kOther, kLeftByGuard, \
      "the init-data holds a credential", \
      "Init-data is measured but not encrypted, so the host reads all of it.", \
      "replace the credential, and keep the new one in the key broker") \
  ROW(kPolicyRegoV0, "policy_rego_v0", kMedium, kOther, kLeftByGuard, \
      "the policy is Rego v0, which today's agent cannot load", \
      "Agents since Kata 3.18 load only Rego v1, so no pod starts under them.", \
      "add `if` before each rule's body, or run the genpolicy of the guest's release") \
  ROW(kHonestRequestDenied, "honest_request_denied", kMedium, kOther, kLeftByGuard, \
      "the policy denies what an honest runtime sends", \
      "genpolicy and the runtime disagree about this pod, so a container will not start or a " \
      "probe will fail.", \
      "make the change that the finding names") \
  ROW(kDecoderDifference, "decoder_difference", kMedium, kOther, kLeftByGuard, \
      "decoders read the same bytes differently", \
      "Kata's parts, Trustee or a reader would see another document than the agent does.", \
      "remove what the finding names, and pack the init-data again") \
  ROW(kGuardOpened, "guard_opened", kMedium, kOther, kLeftByGuard, \
      "the guard was told to allow something", \
      "`harden --strict` was given an --allow.", \
      "harden again without that --allow") \
  ROW(kImageByTag, "image_by_tag", kMedium, kOther, kLeftByGuard, \
      "an image is pinned by name, and not by digest", \
      "Whoever can write to the registry decides what runs.", \
      "name the image by digest; `verbatim pin-images` does that") \
  ROW(kImagePolicyAbsent, "image_policy_absent", kMedium, kOther, kLeftByGuard, \
      "cdh.toml has no image security policy, and the images are not pinned", \
      "Nothing limits what the guest pulls.", \
      "set image_security_policy_uri under [image], or pin the images with `verbatim harden " \
      "--strict`") \
  ROW(kSealedSecretsUnverified, "sealed_secrets_unverified", kMedium, kOther, kLeftByGuard, \
      "the data hub takes sealed secrets without a signature", \
      "The host can then change which secret a sealed one stands for.", \
      "remove skip_sealed_secret_verification from cdh.toml") \
  ROW(kArgumentShaped, "argument_shaped", kMedium, kOther, kLeftByGuard, \
      "the host chooses a name or an address in an argument", \
      "Only its shape is pinned, so it holds no space, quote or shell operator.", \
      "make sure that the program takes it as data, or pass it in a variable") \
  ROW(kUserUnchecked, "user_unchecked", kMedium, kOther, kClosedByGuard, \
      "the host chooses a container's user or groups", \
      "A create request with another user or group is allowed.", \
      "compare OCI.Process.User, and do not pass --allow groups") \
  ROW(kIsolationUnchecked, "isolation_unchecked", kMedium, kOther, kClosedByGuard, \
      "the host can weaken a container's isolation", \
      "It can turn off no-new-privileges, make the root writable or unmask /proc.", \
      "compare NoNewPrivileges, Root.Readonly and MaskedPaths") \
  ROW(kNetworkUnchecked, "network_unchecked", kMedium, kOther, kLeftByGuard, \
      "the host can redirect the guest's own traffic", \
      "The host owns the network outside. These requests also reach the loopback interface, or " \
      "the firewall.", \
      "use the rules of a current Kata, or deny SetIPTablesRequest and the device \"lo\"") \
  ROW(kExecPattern, "exec_pattern", kMedium, kAllowsExec, kClosedByGuard, \
      "the host can run commands that match a pattern", \
      "It may run them at any time, and chooses where to split the arguments.", \
      "list whole commands in genpolicy's settings, and do not pass --allow exec-patterns") \
  ROW(kExecCommand, "exec_command", kMedium, kAllowsExec, kLeftByGuard, \
      "the host can run a listed command", \
      "It may run it at any time and as often as it likes, and not only as a probe.", \
      "use an httpGet or tcpSocket probe, or check that the command is harmless and waive this") \
  ROW(kExecUnconfirmed, "exec_unconfirmed", kMedium, kUnconfirmed, kClosedByGuard, \
      "no request was found that runs a listed command", \
      "The audit could not test this command, so nothing is known of what else would pass.", \
      "replay a real request with `verbatim eval`, and review the rules by hand") \
  ROW(kStreamRead, "stream_read", kMedium, kOther, kClosedByGuard, \
      "the host can read a process's output", \
      "ReadStreamRequest is allowed, for every process of the pod.", \
      "deny ReadStreamRequest, and do not pass --allow logs") \
  ROW(kEnvEdgeWhitespace, "env_edge_whitespace", kMedium, kOther, kLeftByGuard, \
      "the stock agent delivers other bytes than the approved ones", \
      "It trims white space from the edges of names and values.", \
      "use a guest with the shim, or remove the white space") \
  ROW(kEnvBlankName, "env_blank_name", kMedium, kOther, kLeftByGuard, \
      "a name of only whitespace makes the stock agent's child panic", \
      "Without the shim, the process then fails to start.", \
      "give the variable a name") \
  ROW(kEnvOptional, "env_optional", kMedium, kOther, kClosedByGuard, \
      "the host can leave out listed variables", \
      "The program then runs with its own defaults.", \
      "mark no ConfigMap or Secret as optional, and have the rules require each variable") \
  ROW(kEnvChoice, "env_choice", kMedium, kOther, kClosedByGuard, \
      "the host picks one of a variable's listed values", \
      "It can send the image's value, for one, where the pod sets another.", \
      "set the variable once in the pod, with its sources in the manifest's file") \
  ROW(kEnvWildcard, "env_wildcard", kMedium, kOther, kClosedByGuard, \
      "a placeholder stands for any text", \
      "The host chooses the whole value of this variable.", \
      "treat the variable as the host's input, or write its value in the pod") \
  ROW(kEnvFixedTextUnchecked, "env_fixed_text_unchecked", kMedium, kOther, kClosedByGuard, \
      "the text around a placeholder is not checked", \
      "The host chooses the whole value, and not only what the placeholder stands for.", \
      "treat the variable as the host's input") \
  ROW(kEnvPodNameLoose, "env_pod_name_loose", kMedium, kOther, kClosedByGuard, \
      "a variable for the pod's name takes other text", \
      "The value need not be a name that Kubernetes would allow.", \
      "treat the variable as the host's input") \
  ROW(kKeyBrokerUnpinned, "key_broker_unpinned", kLow, kOther, kLeftByGuard, \
      "the key broker's certificate is not given", \
      "Any public certificate authority can then vouch for the broker.", \
      "set cert in aa.toml, and kbs_cert in cdh.toml") \
  ROW(kEnvNamespaceFree, "env_namespace_free", kLow, kOther, kClosedByGuard, \
      "a variable for the namespace takes any text", \
      "The manifest names no namespace, so the host chooses it.", \
      "set the namespace in the manifest") \
  ROW(kEnvAddressLoose, "env_address_loose", kLow, kOther, kClosedByGuard, \
      "a variable for an address takes text that is none", \
      "The rules read each part of an address as any number.", \
      "treat the variable as the host's input") \
  ROW(kEnvPlaceholderLiteral, "env_placeholder_literal", kLow, kOther, kClosedByGuard, \
      "a placeholder's own text passes as the value", \
      "The host can send text such as \"$(pod-ip)\" in place of the value.", \
      "treat the variable as the host's input") \
  ROW(kEnvRepeatable, "env_repeatable", kLow, kOther, kClosedByGuard, \
      "the host can repeat a variable", \
      "The agent keeps the last entry of a name.", \
      "have the rules allow each name once") \
  ROW(kEnvAddable, "env_addable", kLow, kOther, kLeftByGuard, \
      "the host can add variables that match a pattern", \
      "The kubelet adds such variables for each Service, so the host can too.", \
      "set enableServiceLinks to false (genpolicy needs -s), or trust no Service's variable") \
  ROW(kPodNameLoose, "pod_name_loose", kLow, kOther, kClosedByGuard, \
      "the host can give the pod another name", \
      "The name need not be one that Kubernetes would give this pod.", \
      "treat the pod's name as the host's input") \
  ROW(kMountsOptional, "mounts_optional", kLow, kOther, kClosedByGuard, \
      "the host can leave out mounts", \
      "The program then sees the image's files where a volume should be.", \
      "have the rules require each mount") \
  ROW(kContainerRepeatable, "container_repeatable", kLow, kOther, kClosedByGuard, \
      "the host can start a container twice", \
      "Two copies may then run at once, on the same volumes.", \
      "have the rules keep a record of what runs") \
  ROW(kRunsAsRoot, "runs_as_root", kInfo, kOther, kLeftByGuard, \
      "a container runs as root", \
      "The pod itself asks for user 0.", \
      "set runAsUser in the pod") \
  ROW(kEnvReorderable, "env_reorderable", kInfo, kOther, kLeftByGuard, \
      "the host chooses the order of the variables", \
      "Few programs depend on it, and the kubelet itself sends them in no fixed order.", \
      "let no program depend on their order")
// clang-format on

enum class FindingType : uint8_t {
#define VERBATIM_TYPE(type, ...) type,
  VERBATIM_FINDING_TYPES(VERBATIM_TYPE)
#undef VERBATIM_TYPE
};

std::string_view id_of(FindingType type);
Effect effect_of(FindingType type);
std::string_view description_of(FindingType type);
// Where the guard is no remedy.
std::string_view remedy_of(FindingType type);
bool is_closed_by_guard(FindingType type);
// Throws std::logic_error for an id that is not in the table.
FindingType finding_type_with_id(std::string_view id);

}  // namespace verbatim::policy
