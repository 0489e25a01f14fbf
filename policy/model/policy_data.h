#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/listed_variables.h"
#include "policy/policy_data.h"

// The one reading of policy_data, for every release of genpolicy and for Microsoft's fork. It says
// what is listed. Whether the rules enforce that is for the audit to find out.
//
// Reading never fails. A field that is missing is empty here. One that is unknown, or of the wrong
// type, is named in PolicyData::unread. Each `listed` is that part as the policy has it, to copy
// into a request.
namespace verbatim::policy::model {

using Texts = std::vector<std::string>;
using TextMap = std::map<std::string, std::string, std::less<>>;

// From a container down to its environment.
inline constexpr std::string_view kEnvironmentPath[] = {"OCI", "Process", "Env"};

inline constexpr std::string_view kCapabilitySets[] = {"Ambient", "Bounding", "Effective",
                                                       "Inheritable", "Permitted"};

// The storage drivers that make a root: by a pull in the guest, or from layers that the host sends.
inline constexpr std::string_view kGuestPullDriver = "image_guest_pull";
inline constexpr std::string_view kOverlayDriver = "overlayfs";

struct User {
  std::optional<int64_t> uid;
  std::optional<int64_t> gid;
  std::vector<int64_t> additional_gids;
  std::string name;
};

struct CapabilitySet {
  std::string name;    // Such as "Bounding".
  Texts capabilities;  // With $(default_caps) and $(privileged_caps) expanded.
  // As in a request that the rules allow. They expand a placeholder only if it stands alone.
  rego::Value requested;
};

struct Process {
  rego::Value listed;
  Texts arguments;
  rego::Value listed_arguments;
  Texts environment;
  rego::Value listed_environment;
  std::vector<ListedVariable> variables;  // The same entries, by name.
  std::string working_folder;
  User user;
  std::vector<CapabilitySet> capability_sets;
  bool no_new_privileges = false;
  bool terminal = false;
};

struct Root {
  rego::Value listed;
  std::string path;
  bool is_read_only = false;
};

struct Mount {
  rego::Value listed;
  std::string destination;
  std::string source;
  std::string type;
  Texts options;
};

struct Storage {
  rego::Value listed;
  std::string driver;
  Texts driver_options;
  std::string source;
  std::string file_system;
  Texts options;
  std::string mount_point;
  rego::Value fs_group;
  bool is_shared = false;
};

struct Device {
  rego::Value listed;
  std::string id;
  std::string type;
  std::string vm_path;
  std::string container_path;
  Texts options;
};

struct Image {
  std::string name;
  // Policies from before guest pull list the layers, with their dm-verity root hashes.
  bool has_layers = false;
  Texts layer_ids;
  Texts layer_hashes;
};

// OCI.Linux. A request repeats the lists as they are.
struct Linux {
  rego::Value namespaces;
  rego::Value masked_paths;
  rego::Value read_only_paths;
  rego::Value devices;
  rego::Value sysctls;
};

struct Container {
  size_t index = 0;  // In policy_data.containers, and in the agent's state.
  rego::Value listed;
  std::string name;  // "(pause)" for the sandbox's own container, which has none.
  bool is_pause = false;
  std::string pod_name;       // A name, a pattern, or empty.
  std::string pod_namespace;  // Empty if the host chooses it.
  rego::Value oci_version;
  Image image;
  Process process;
  Root root;
  std::vector<Mount> mounts;
  std::vector<Storage> storages;
  std::vector<Device> devices;
  Linux linux_settings;
  TextMap annotations;
  TextMap annotation_patterns;       // Of keys and values that the runtime adds.
  std::vector<Texts> exec_commands;  // Of its probes and hooks.
  Texts exec_lines;                  // Those of them that are listed as one line.
  bool shares_pid_namespace = false;
  // The agent of Microsoft's fork then wraps a create request, and adds the variables as a map.
  bool has_env_map = false;
};

// policy_data.common: what placeholders such as $(cpath) stand for.
struct Common {
  rego::Value listed;

  std::string_view text(std::string_view key) const;
  // The names in `list`, with each placeholder that is defined here expanded.
  Texts capabilities_in(const rego::Value& list) const;
};

struct RequestDefaults {
  Texts environment_patterns;
  TextMap patterns_by_variable;      // For values that are kSettingsPlaceholder.
  std::vector<Texts> exec_commands;  // For any container.
  Texts exec_lines;                  // Those of them that are listed as one line.
  Texts exec_patterns;
  Texts copy_file_patterns;
  // The other requests' settings by their kind, such as `true` for "ReadStreamRequest".
  std::map<std::string, rego::Value, std::less<>> others;
};

struct PolicyData {
  // `value` is undefined for a policy without policy_data.
  explicit PolicyData(rego::Value value);
  // Throws CannotDecide.
  explicit PolicyData(const rego::Policy& policy) : PolicyData(policy_data_of(policy)) {}

  rego::Value listed;
  bool has_container_list = false;
  std::vector<Container> containers;
  std::vector<Storage> sandbox_storages;
  Common common;
  RequestDefaults request_defaults;
  rego::Value device_settings;
  rego::Value cluster_settings;
  // Paths such as `containers[1].OCI.Hooks`. Safe on a terminal.
  Texts unread;
};

}  // namespace verbatim::policy::model
