// Follows PolicyData in Kata's src/tools/genpolicy/src/policy.rs. A field of a new release is read
// here, and nowhere else.

#include "policy/model/policy_data.h"

#include <algorithm>

#include "policy/model/fields.h"
#include "policy/values.h"

namespace verbatim::policy::model {
namespace {

using rego::Value;
using enum Value::Type;

// The key in `common` that an item such as "$(default_caps)" stands for, or nothing.
std::optional<std::string_view> key_of_capabilities(std::string_view item) {
  if (item != "$(default_caps)" && item != "$(privileged_caps)") return std::nullopt;
  return item.substr(2, item.size() - 3);
}

std::vector<ListedVariable> by_name(const Texts& environment) {
  std::vector<ListedVariable> variables;
  std::map<std::string, size_t, std::less<>> position_of;
  for (const std::string& entry : environment) {
    const auto [known, is_new] = position_of.emplace(variable_name(entry), variables.size());
    if (is_new) variables.push_back({known->first});
    Texts& entries = variables[known->second].entries;
    std::erase(entries, entry);
    entries.push_back(entry);
  }
  return variables;
}

CapabilitySet read_capability_set(Fields& sets, std::string_view name, const Common& common) {
  const Texts items = sets.texts(name);
  const Value& listed = sets.any(name);
  const auto key = items.size() == 1 ? key_of_capabilities(items[0]) : std::nullopt;
  return {std::string(name), common.capabilities_in(listed), key ? common.listed[*key] : listed};
}

void read_process(Fields& fields, const Common& common, Process& process) {
  process.listed = fields.whole();
  process.arguments = fields.texts("Args");
  process.listed_arguments = fields.any("Args");
  fields.texts("DeprecatedArgs");  // Microsoft's fork repeats the arguments, for older agents.
  process.environment = fields.texts("Env");
  process.listed_environment = fields.any("Env");
  process.variables = by_name(process.environment);
  process.working_folder = fields.text("Cwd");
  process.no_new_privileges = fields.flag("NoNewPrivileges");
  process.terminal = fields.flag("Terminal");
  fields.object("User", [&](Fields& user) {
    process.user = {user.number("UID"), user.number("GID"), user.numbers("AdditionalGids"),
                    user.text("Username")};
  });
  fields.object("Capabilities", [&](Fields& sets) {
    for (const std::string_view name : kCapabilitySets) {
      if (!sets.any(name).is_defined()) continue;
      process.capability_sets.push_back(read_capability_set(sets, name, common));
    }
  });
}

Mount read_mount(Fields& fields) {
  return {fields.whole(), fields.text("destination"), fields.text("source"), fields.text("type_"),
          fields.texts("options")};
}

Storage read_storage(Fields& fields) {
  return {fields.whole(),
          fields.text("driver"),
          fields.texts("driver_options"),
          fields.text("source"),
          fields.text("fstype"),
          fields.texts("options"),
          fields.text("mount_point"),
          fields.any("fs_group"),
          fields.flag("shared")};
}

Device read_device(Fields& fields) {
  return {fields.whole(),
          fields.text("id"),
          fields.text("type_"),
          fields.text("vm_path"),
          fields.text("container_path"),
          fields.texts("options")};
}

// The layers are "id:id" and "hash:hash", the two options of one overlay.
void read_layers(const std::vector<Storage>& storages, Image& image) {
  for (const Storage& storage : storages) {
    if (storage.driver != kOverlayDriver) continue;
    image.has_layers = true;
    if (storage.options.size() != 2) continue;
    image.layer_ids = split_at(storage.options[0], ':');
    image.layer_hashes = split_at(storage.options[1], ':');
    return;
  }
}

void read_annotations(Fields& oci, Container& container) {
  container.annotations = oci.text_map("Annotations");
  const auto annotation = [&](std::string_view key) {
    const auto found = container.annotations.find(key);
    return found == container.annotations.end() ? "" : found->second;
  };
  container.is_pause = annotation(kContainerType) == "sandbox";
  container.name = container.is_pause ? "(pause)" : annotation(kContainerName);
  container.pod_name = annotation(kPodName);
  container.pod_namespace = annotation(kPodNamespace);
  container.image.name = annotation(kImageName);
}

void read_oci(Fields& oci, const Common& common, Container& container) {
  container.oci_version = oci.typed("Version", kString);
  read_annotations(oci, container);
  oci.object("Process", [&](Fields& fields) { read_process(fields, common, container.process); });
  oci.object("Root", [&](Fields& root) {
    container.root = {root.whole(), root.text("Path"), root.flag("Readonly")};
  });
  container.mounts = oci.list("Mounts", read_mount);
  oci.object("Linux", [&](Fields& fields) {
    container.linux_settings = {fields.typed("Namespaces", kArray),
                                fields.typed("MaskedPaths", kArray),
                                fields.typed("ReadonlyPaths", kArray),
                                fields.typed("Devices", kArray), fields.typed("Sysctl", kObject)};
  });
}

Container read_container(Fields& fields, size_t index, const Common& common) {
  Container container = {index, fields.whole()};
  fields.object("OCI", [&](Fields& oci) { read_oci(oci, common, container); });
  container.storages = fields.list("storages", read_storage);
  read_layers(container.storages, container.image);
  container.devices = fields.list("devices", read_device);
  container.annotation_patterns = fields.text_map("runtime_anno_patterns");
  container.exec_commands = fields.commands("exec_commands", container.exec_lines);
  container.shares_pid_namespace = fields.flag("sandbox_pidns");
  container.has_env_map = fields.typed("env_map", kObject).is_defined();
  return container;
}

void read_request_defaults(Fields& fields, RequestDefaults& defaults) {
  constexpr std::string_view kCopyFile = "CopyFileRequest";
  fields.object(kCreateContainer, [&](Fields& create) {
    defaults.environment_patterns = create.texts("allow_env_regex");
    defaults.patterns_by_variable = create.text_map("allow_env_regex_map");
  });
  fields.object(kExecProcess, [&](Fields& exec) {
    defaults.exec_commands = exec.commands("allowed_commands", defaults.exec_lines);
    std::ranges::move(exec.commands("commands", defaults.exec_lines),
                      std::back_inserter(defaults.exec_commands));
    defaults.exec_patterns = exec.texts("regex");
  });
  defaults.copy_file_patterns = fields.texts(kCopyFile);
  for (const Value& key : fields.whole().keys()) {
    const std::string_view kind = text_of(key);
    if (kind == kCreateContainer || kind == kExecProcess || kind == kCopyFile) continue;
    defaults.others.emplace(kind, fields.any(kind));
  }
}

}  // namespace

std::string_view Common::text(std::string_view key) const { return text_of(listed[key]); }

Texts Common::capabilities_in(const Value& list) const {
  Texts names;
  for (std::string& item : texts_of(list)) {
    const std::optional<std::string_view> key = key_of_capabilities(item);
    if (key && listed[*key].is_defined()) {
      std::ranges::move(texts_of(listed[*key]), std::back_inserter(names));
    } else {
      names.push_back(std::move(item));
    }
  }
  return names;
}

PolicyData::PolicyData(Value value) : listed(std::move(value)) {
  Fields::read(listed, "", unread, [&](Fields& fields) {
    common.listed = fields.typed("common", kObject);
    has_container_list = fields.any("containers").is(kArray);
    size_t count = 0;
    containers = fields.list("containers", [&](Fields& container) {
      return read_container(container, count++, common);
    });
    fields.object("sandbox", [&](Fields& sandbox) {
      sandbox_storages = sandbox.list("storages", read_storage);
    });
    fields.object("request_defaults",
                  [&](Fields& defaults) { read_request_defaults(defaults, request_defaults); });
    device_settings = fields.typed("devices", kObject);
    cluster_settings = fields.typed("cluster_config", kObject);
  });
}

}  // namespace verbatim::policy::model
