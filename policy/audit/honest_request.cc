#include "policy/audit/honest_request.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/base64.h"
#include "base/text.h"
#include "policy/audit/patterns.h"
#include "policy/model/environment.h"
#include "policy/rego/value_json.h"
#include "policy/values.h"

namespace verbatim::policy::audit {
namespace {

using rego::Value;

constexpr std::string_view kLayerOption = "io.katacontainers.fs-opt.";
constexpr size_t kMaxStoragesTried = 4;

// The fields that the rules require to be empty.
constexpr std::string_view kEmptyRequest = R"({
  "string_user": null, "devices": [], "storages": [], "sandbox_pidns": false, "shared_mounts": [],
  "OCI": {
    "Hooks": null, "Solaris": null, "Windows": null, "Mounts": [],
    "Linux": {
      "UIDMappings": [], "GIDMappings": [], "Sysctl": {}, "Devices": [], "Seccomp": null,
      "RootfsPropagation": "", "MountLabel": "", "IntelRdt": null,
      "Resources": {"Devices": [], "Pids": null, "BlockIO": null, "Network": null}}}})";

Value with_text(const Value& object, std::initializer_list<std::string_view> path,
                std::string_view text) {
  return with(object, path, Value::string(text));
}

class Maker {
 public:
  Maker(const model::PolicyData& policy_data, const model::Container& container)
      : data_(policy_data), container_(container) {
    const std::string_view name = container.pod_name;
    const bool is_pattern = name.starts_with('^') || name.find_first_of("\\[") != name.npos;
    name_ = is_pattern ? example_of(name) : replaced(name, "$(generated-name)", "x");
    namespace_ = container.pod_namespace;
    if (name_.empty()) name_ = "pod";
    if (namespace_.empty()) namespace_ = "default";
  }

  Value request() const {
    Value body = rego::parse_json(kEmptyRequest);
    body = with_text(with_text(body, {"container_id"}, kContainerId), {"exec_id"}, kContainerId);
    body = with(body, {"sandbox_pidns"}, Value::boolean(container_.shares_pid_namespace));
    body = with(body, {"OCI", "Version"}, container_.oci_version);
    body = with(body, {"OCI", "Root"},
                with_text(container_.root.listed, {"Path"}, expanded(container_.root.path)));
    const model::Linux& settings = container_.linux_settings;
    body = with(body, {"OCI", "Linux", "Namespaces"}, settings.namespaces);
    body = with(body, {"OCI", "Linux", "MaskedPaths"}, settings.masked_paths);
    body = with(body, {"OCI", "Linux", "ReadonlyPaths"}, settings.read_only_paths);
    body = with(body, {"OCI", "Annotations"}, annotations());
    body = with(body, {"OCI", "Mounts"}, mounts());
    body = with_honest_environment(with(body, {"OCI", "Process"}, process()), data_, container_);
    return with_devices(with(body, {"storages"}, storages()));
  }

 private:
  std::string expanded(std::string_view text) const {
    std::string result(text);
    for (const std::string_view key : {"root_path", "sfprefix", "cpath", "spath"}) {
      result = replaced(result, fmt::format("$({})", key), data_.common.text(key));
    }
    result =
        replaced(replaced(result, "$(bundle-id)", kContainerId), "$(sandbox-id)", kContainerId);
    return replaced(replaced(result, kPodNamePlaceholder, name_), kNamespacePlaceholder,
                    namespace_);
  }

  // Paths and annotations are patterns if they have an anchor.
  std::string instance_of(std::string_view listed) const {
    const std::string text = expanded(listed);
    return text.starts_with('^') || text.ends_with('$') ? example_of(text) : text;
  }

  Value annotations() const {
    std::vector<Value::Member> members;
    for (const auto& [key, value] : container_.annotations) {
      members.emplace_back(Value::string(key), Value::string(instance_of(value)));
    }
    Value result =
        with_text(Value::object(members), {"io.kubernetes.cri.sandbox-id"}, kContainerId);
    return with_text(with_text(result, {kPodName}, name_), {kPodNamespace}, namespace_);
  }

  // Those without a source on the host, such as /proc.
  Value mounts() const {
    std::vector<Value> plain;
    for (const model::Mount& mount : container_.mounts) {
      if (mount.type != "bind" && mount.source.find('$') == std::string::npos) {
        plain.push_back(mount.listed);
      }
    }
    return Value::array(plain);
  }

  Value process() const {
    Value result = with_text(container_.process.listed, {"SelinuxLabel"}, "");
    result = with_text(with_text(result, {"ApparmorProfile"}, ""), {"User", "Username"}, "");
    for (const model::CapabilitySet& set : container_.process.capability_sets) {
      result = with(result, {"Capabilities", set.name}, set.requested);
    }
    std::vector<std::string> arguments = container_.process.arguments;
    for (std::string& argument : arguments) {
      argument = replaced(replaced(argument, "$$", "$"), kPodNamePlaceholder, name_);
    }
    return arguments.empty() ? result : with(result, {"Args"}, list_of(arguments));
  }

  Value storage_for(const model::Storage& wanted) const {
    const model::Texts& ids = container_.image.layer_ids;
    const model::Texts& hashes = container_.image.layer_hashes;
    const std::string_view mount_point = wanted.mount_point;
    Value storage = with_text(wanted.listed, {"source"}, instance_of(wanted.source));
    storage = with_text(storage, {"mount_point"}, instance_of(mount_point));
    std::vector<std::string> overlay = {fmt::format(
        "{}layer-src-prefix=/var/lib/containerd/io.containerd.snapshotter.v1.tardev/layers",
        kLayerOption)};
    for (size_t i = 0; i < std::min(ids.size(), hashes.size()); ++i) {
      const std::string options = fmt::format(
          "ro,{0}block_device=file,{0}is-layer,{0}root-hash={1}", kLayerOption, hashes[i]);
      overlay.push_back(
          fmt::format("{}layer={}", kLayerOption, to_base64(ids[i] + ",tar," + options)));
      if (mount_point != fmt::format("$(layer{})", i)) continue;
      storage = with(storage, {"options"}, list_of(split_at(options, ',')));
      storage =
          with_text(storage, {"mount_point"}, "/run/kata-containers/sandbox/layers/" + ids[i]);
    }
    if (wanted.driver == model::kOverlayDriver && !ids.empty()) {
      overlay.push_back(fmt::format("{}overlay-rw", kLayerOption));
      overlay.push_back("lowerdir=" + wanted.options.at(0));
      return with(storage, {"options"}, list_of(overlay));
    }
    // A block device is mounted under its own address.
    if (const size_t at = mount_point.find("$(b64"); at != mount_point.npos) {
      if (wanted.driver.empty()) storage = with_text(storage, {"driver"}, "blk");
      storage = with_text(with_text(storage, {"source"}, "01"), {"mount_point"},
                          expanded(mount_point.substr(0, at)) + to_base64("01"));
    }
    return storage;
  }

  Value storages() const {
    std::vector<Value> made;
    made.reserve(container_.storages.size());
    for (const model::Storage& wanted : container_.storages) made.push_back(storage_for(wanted));
    return Value::array(made);
  }

  // Other devices may be left out, but each GPU must be there with its annotation.
  Value with_devices(Value body) const {
    std::vector<Value> devices;
    for (const model::Device& wanted : container_.devices) {
      if (!wanted.type.starts_with("vfio")) continue;
      const size_t number = devices.size();
      const std::string_view path = wanted.container_path;
      // "/dev/vfio/0" has the id "0", and "/dev/vfio/devices/vfio0" the id "vfio0".
      const bool is_folder = path == "/dev/vfio";
      Value device =
          with_text(wanted.listed, {"id"}, fmt::format("{}{}", is_folder ? "" : "vfio", number));
      device = with_text(device, {"container_path"},
                         fmt::format("{}{}{}", path, is_folder ? "/" : "", number));
      devices.push_back(with(device, {"options"}, rego::parse_json(R"(["0000:00:01.0=01/00"])")));
      const std::string key = fmt::format("cdi.k8s.io/vfio{}", number);
      for (const auto& [keys, values] : container_.annotation_patterns) {
        if (!matches(keys, key)) continue;
        body = with_text(body, {"OCI", "Annotations", key}, example_of(values));
      }
    }
    return with(body, {"devices"}, Value::array(devices));
  }

  const model::PolicyData& data_;
  const model::Container& container_;
  std::string name_;
  std::string namespace_;
};

std::string value_for_service(std::string_view name) {
  if (name.ends_with("_SERVICE_HOST") || name.ends_with("_ADDR")) return "10.96.0.1";
  if (name.ends_with("_PROTO")) return "tcp";
  const bool is_port = name.find("_SERVICE_PORT") != name.npos || name.ends_with("P_PORT");
  return is_port ? "443" : "tcp://10.96.0.1:443";
}

}  // namespace

std::vector<Value> honest_requests(const model::PolicyData& policy_data,
                                   const model::Container& container) {
  const Value honest = Maker(policy_data, container).request();
  const std::span<const Value> storages = honest["storages"].values();
  std::vector<Value> pulled(storages.begin(), storages.end());
  pulled.push_back(pulled_image(honest, text_of(honest["OCI"]["Annotations"][kImageName])));

  std::vector<Value> requests = {honest, with(honest, {"storages"}, Value::array(pulled))};
  if (!container.image.has_layers) std::swap(requests[0], requests[1]);
  // The rules count the storages, so copies of one stand in for any that was guessed wrong.
  for (const Value& storage : storages.first(std::min(storages.size(), kMaxStoragesTried))) {
    requests.push_back(with(honest, {"storages"}, Value::array({storages.size(), storage})));
  }
  // Where the rules take no real value for a placeholder, they still take its own text.
  for (size_t i = 0, count = requests.size(); i < count; ++i) {
    requests.push_back(
        with(requests[i], {"OCI", "Process", "Env"}, container.process.listed_environment));
  }
  return requests;
}

Request exec_request(const Value& create, std::span<const std::string> arguments) {
  const Value process = with(create["OCI"]["Process"], {"Capabilities"}, Value::null());
  return {std::string(kExecProcess),
          Value::object({{Value::string("container_id"), create["container_id"]},
                         {Value::string("exec_id"), Value::string("exec")},
                         {Value::string("string_user"), Value::null()},
                         {Value::string("process"), with(process, {"Args"}, list_of(arguments))}})};
}

Value with_honest_environment(const Value& create, const model::PolicyData& policy_data,
                              const model::Container& container) {
  std::vector<std::string> entries;
  const model::TextMap& patterns = policy_data.request_defaults.patterns_by_variable;
  for (const auto& [name, listed] : container.process.variables) {
    if (variable_value(listed.back()) == kSettingsPlaceholder) {
      entries.push_back(name + "=" + example_of(patterns.contains(name) ? patterns.at(name) : ""));
    } else {
      entries.push_back(filled_in(listed.back(), create));
    }
  }
  return with(create, {"OCI", "Process", "Env"}, list_of(entries));
}

Value with_other_id(const Value& create) {
  const std::string other(kContainerId.size(), 'd');
  const Value copy = rego::parse_json(replaced(rego::to_json(create), kContainerId, other));
  return with(copy, {"OCI", "Process"}, create["OCI"]["Process"]);
}

Value pulled_image(const Value& create, std::string_view image) {
  const Value storage = rego::parse_json(R"({"driver": "image_guest_pull", "driver_options": [],
      "fstype": "overlay", "options": [], "fs_group": null, "shared": false})");
  return with(with_text(storage, {"source"}, image), {"mount_point"},
              create["OCI"]["Root"]["Path"]);
}

std::string filled_in(std::string_view text, const Value& create) {
  const Value& annotations = create["OCI"]["Annotations"];
  std::string result;
  for (const Piece& piece : pieces_of(text)) {
    if (piece.text == kPodNamePlaceholder) {
      result += text_of(annotations[kPodName]);
    } else if (piece.text == kNamespacePlaceholder) {
      result += text_of(annotations[kPodNamespace]);
    } else {
      result += piece.placeholder != nullptr ? piece.placeholder->sample : piece.text;
    }
  }
  return result;
}

std::string as_sent(std::string_view value, const model::Container& container,
                    std::optional<std::string_view> variable, const Value& create) {
  const std::vector<ListedVariable>& variables = container.process.variables;
  std::string result;
  for (const auto& [kind, text] : model::parts_of(value, container, variable)) {
    if (kind != model::ValuePart::Kind::kReference) {
      result += filled_in(text, create);
      continue;
    }
    // A name that is not listed is a Service's.
    const auto listed = std::ranges::find(variables, text, &ListedVariable::name);
    result += listed == variables.end() ? value_for_service(text)
                                        : filled_in(variable_value(listed->entries.back()), create);
  }
  return result;
}

}  // namespace verbatim::policy::audit
