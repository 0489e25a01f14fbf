// What genpolicy 4.1.0 writes for every pod under its default settings. A long value stands as "#"
// and the first 32 digits of the SHA-256 of its JSON, with sorted keys and no spaces. A new row
// changes reviews, so it needs a new renderer version.

#include "review/usual.h"

#include <algorithm>
#include <span>
#include <string>

#include "base/digest.h"
#include "base/hex.h"
#include "policy/rego/value_json.h"

namespace verbatim::review {
namespace {

constexpr size_t kLongestValue = 32;

using Row = std::pair<std::string_view, std::string_view>;

constexpr Row kOfAnyContainer[] = {
    {R"(OCI.Annotations."io.katacontainers.pkg.oci.bundle_path")",
     "#4d647e3dc276f0c17d7bd95fcdd20fbb"},
    {R"(OCI.Annotations."io.katacontainers.pkg.oci.container_type")", R"("pod_container")"},
    {R"(OCI.Annotations."io.kubernetes.cri.container-type")", R"("container")"},
    {R"(OCI.Annotations."io.kubernetes.cri.sandbox-id")", R"("^[a-z0-9]{64}$")"},
    {R"(OCI.Annotations."io.kubernetes.cri.sandbox-namespace")", R"("")"},
    {"OCI.Linux.Devices", "[]"},
    {"OCI.Linux.MaskedPaths", "#5dc9efdb0cfc2bd4596e118caae9401c"},
    {"OCI.Linux.Namespaces", "#1e910ef1daeff6944c4d3025660d5ad2"},
    {"OCI.Linux.ReadonlyPaths", "#b8bde3f51c0c9bf0ad9584ae56ca50b9"},
    {R"(OCI.Linux.Sysctl."net.ipv4.ip_unprivileged_port_start")", R"("0")"},
    {R"(OCI.Linux.Sysctl."net.ipv4.ping_group_range")", R"("0 2147483647")"},
    {"OCI.Mounts[]", "#d77ac5558ca6f98417172706ed9722b8"},  // /proc
    {"OCI.Mounts[]", "#da9dda272b61b2f433e14b0e4c209b87"},  // /dev
    {"OCI.Mounts[]", "#288b9de30efba9c1cad50d0345734a8a"},  // /dev/pts
    {"OCI.Mounts[]", "#01dd8f2b940931d3169726fed597f9d0"},  // /dev/shm
    {"OCI.Mounts[]", "#3cb1a59138d3385363ce999b37c548ac"},  // /dev/mqueue
    {"OCI.Mounts[]", "#ad57cfef4116d2bfb725ee95cf678149"},  // /sys
    {"OCI.Mounts[]", "#6fee71e1c95c8fd7184182f2c1327c8e"},  // /sys/fs/cgroup
    {"OCI.Mounts[]", "#9df5198fd049710d28eeb848284e625e"},  // /etc/hosts
    {"OCI.Mounts[]", "#7fa6893847a46baa62a395561934977a"},  // /dev/termination-log
    {"OCI.Mounts[]", "#a04559db5c4ccc6ae3941fb3daa915d2"},  // /etc/hostname
    {"OCI.Mounts[]", "#091fb4fd35a19c160d919b03295a4d26"},  // /etc/resolv.conf
    {"OCI.Mounts[]", "#3079260a3e0785e5e680e36c57cd455a"},  // .../serviceaccount
    {"OCI.Mounts[]", "#cab10ff28daa59a7dbb1258c6e01f574"},  // .../azure/tokens
    {"OCI.Process.Terminal", "false"},
    {"OCI.Process.User.Username", R"("")"},
    {"OCI.Root.Path", "\"$(root_path)\""},
    {"OCI.Version", R"("1.2.0")"},
    {"devices", "[]"},
    {R"(runtime_anno_patterns."^io\\.kubernetes\\.container\\.terminationMessagePath$")",
     R"("^/.*$")"},
    {R"(runtime_anno_patterns."^io\\.kubernetes\\.container\\.terminationMessagePolicy$")",
     R"("^(File|FallbackToLogsOnError)$")"},
    {"sandbox_pidns", "false"},
    {"storages", "[]"},
    {"exec_commands", "[]"},
    {"runtime_anno_patterns", "{}"},
    {"OCI.Version", R"("1.1.0")"},
};

constexpr Row kOfPause[] = {
    {R"(OCI.Annotations."io.katacontainers.pkg.oci.container_type")", R"("pod_sandbox")"},
    {R"(OCI.Annotations."io.kubernetes.cri.container-type")", R"("sandbox")"},
    {R"(OCI.Annotations."io.kubernetes.cri.sandbox-log-directory")",
     "#85e590e9300abbb30e15c47a259a3882"},
    {R"(OCI.Annotations."nerdctl/network-namespace")", "#8fc4dea5d11bd07518dd94ec53883df2"},
    {"OCI.Linux.MaskedPaths", "#5536a9151c43d6fc81530bcd4c6b1374"},
    {"OCI.Linux.ReadonlyPaths", "#7c68ab4b24e1817dd9b25beda42f0700"},
    {"OCI.Mounts[]", "#810b7675ec438fd9ce78288c8a42ffc7"},  // /etc/resolv.conf
    {"OCI.Process.Args", R"(["/pause"])"},
    {"OCI.Process.Cwd", R"("/")"},
    {"OCI.Process.Env[]", "#95c3eb31415af7e8cb50856945f63370"},
    {"OCI.Process.NoNewPrivileges", "true"},
    {"OCI.Process.User.AdditionalGids", "[65535]"},
    {"OCI.Process.User.GID", "65535"},
    {"OCI.Process.User.UID", "65535"},
    {"OCI.Root.Readonly", "true"},
};

constexpr Row kOfPod[] = {
    {"cluster_config.cgroup_mount_extras_allowed", "#7c247c219c90b9d2f3bc6301609fae78"},
    {"cluster_config.emptydir_type", R"("block-encrypted")"},
    {"cluster_config.guest_pull", "true"},
    {"common.cpath", "#f2773e0b1d15b2479a7a3584587e4616"},
    {"common.default_caps", "#57de662ecc6d8916cc0c171aa8a01d9f"},
    {"common.dns_label", R"("[a-zA-Z0-9_\\.\\-]+")"},
    {"common.ip_p", R"("[0-9]{1,5}")"},
    {"common.ipv4_a", "#ee37b824bb2d1c672d5beada2e53a717"},
    {"common.privileged_caps", "#765f9448537d3ce53daf2a39be11c98c"},
    {"common.root_path", "#a65d2c5fb832ca311a208e5a74ebbc36"},
    {"common.sfprefix", "#72b11f930f8c2a97855539ac2fe02f21"},
    {"common.spath", "#2418edc7c6107b6b882265e99a152716"},
    {"common.svc_name_downward_env", "#aec7b445a6a86cdf2f488e3053b90f16"},
    {"devices.vfio.device_path", R"("/dev/vfio/devices/vfio")"},
    {"devices.vfio.nvidia", "{}"},
    {"request_defaults.AddARPNeighborsRequest.allowed_states", "[2,128]"},
    {"request_defaults.AddARPNeighborsRequest.forbidden_cidrs_regex",
     "#7270d819e5d5778d9df3ffa596c646e2"},
    {"request_defaults.AddARPNeighborsRequest.forbidden_device_names", R"(["lo"])"},
    {"request_defaults.CloseStdinRequest", "false"},
    {"request_defaults.CopyFileRequest", "[\"$(sfprefix)\"]"},
    {"request_defaults.CreateContainerRequest.allow_env_regex",
     "#2fd6b64642343ce37b71dc6f88377b70"},
    {"request_defaults.ExecProcessRequest.allowed_commands", "[]"},
    {"request_defaults.ExecProcessRequest.regex", "[]"},
    {"request_defaults.GetDiagnosticDataRequest", "false"},
    {"request_defaults.ReadStreamRequest", "false"},
    {"request_defaults.UpdateEphemeralMountsRequest", "false"},
    {"request_defaults.UpdateInterfaceRequest.allow_raw_flags", "128"},
    {"request_defaults.UpdateInterfaceRequest.forbidden_hw_addrs", R"(["00:00:00:00:00:00"])"},
    {"request_defaults.UpdateInterfaceRequest.forbidden_names", R"(["lo"])"},
    {"request_defaults.UpdateRoutesRequest.forbidden_device_names", R"(["lo"])"},
    {"request_defaults.UpdateRoutesRequest.forbidden_source_regex",
     "#6671606a72c3d86e53fae1ed553e9240"},
    {"request_defaults.WriteStreamRequest", "false"},
    {"sandbox.storages", "#78584322d272b25523f9667f3de051bb"},
};

constexpr std::string_view kCapabilities[] = {
    "CAP_AUDIT_WRITE", "CAP_CHOWN",   "CAP_DAC_OVERRIDE",     "CAP_FOWNER",    "CAP_FSETID",
    "CAP_KILL",        "CAP_MKNOD",   "CAP_NET_BIND_SERVICE", "CAP_NET_RAW",   "CAP_SETFCAP",
    "CAP_SETGID",      "CAP_SETPCAP", "CAP_SETUID",           "CAP_SYS_CHROOT"};

}  // namespace

bool is_usual(Scope scope, std::string_view path, const rego::Value& value) {
  std::string text = rego::to_json(value);
  if (text.size() > kLongestValue) {
    text = '#' + to_hex(digest(HashAlgorithm::kSha256, text)).substr(0, kLongestValue);
  }
  const auto is_in = [&](std::span<const Row> rows) {
    return std::ranges::count(rows, Row(path, text)) > 0;
  };
  if (scope == Scope::kPod) return is_in(kOfPod);
  return is_in(kOfAnyContainer) || (scope == Scope::kPause && is_in(kOfPause));
}

std::set<std::string_view> usual_fields(Scope scope) {
  std::set<std::string_view> fields;
  const auto add = [&](std::span<const Row> rows) {
    for (const auto& [path, value] : rows) {
      if (!path.ends_with('"') && !path.ends_with(']')) fields.insert(path);
    }
  };
  add(scope == Scope::kPod ? std::span<const Row>(kOfPod) : kOfAnyContainer);
  // Other containers have the same fields, with values of their own.
  if (scope != Scope::kPod) add(kOfPause);
  return fields;
}

bool is_usual_capability(std::string_view name, std::string_view sets) {
  return std::ranges::count(kCapabilities, name) > 0 && sets == "Bounding, Effective, Permitted";
}

}  // namespace verbatim::review
