#include "policy/audit/made_up_request.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/base64.h"
#include "base/text.h"
#include "policy/audit/patterns.h"
#include "policy/listed_variables.h"
#include "policy/policy_data.h"
#include "policy/rego/value_json.h"
#include "policy/values.h"

namespace verbatim::policy::audit {
namespace {

using rego::Value;

constexpr std::string_view kId = "c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0";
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
  Maker(const Value& policy_data, const Value& container)
      : data_(policy_data), container_(container), oci_(container["OCI"]) {
    const std::string_view name = text_of(oci_["Annotations"][kPodName]);
    const bool is_pattern = name.starts_with('^') || name.find_first_of("\\[") != name.npos;
    name_ = is_pattern ? example_of(name) : replaced(name, "$(generated-name)", "x");
    namespace_ = text_of(oci_["Annotations"][kPodNamespace]);
    if (name_.empty()) name_ = "pod";
    if (namespace_.empty()) namespace_ = "default";
  }

  Value request() const {
    Value body = rego::parse_json(kEmptyRequest);
    body = with_text(with_text(body, {"container_id"}, kId), {"exec_id"}, kId);
    body = with(body, {"sandbox_pidns"}, Value::boolean(container_["sandbox_pidns"].is_truthy()));
    body = with(body, {"OCI", "Version"}, oci_["Version"]);
    body = with(body, {"OCI", "Root"},
                with_text(oci_["Root"], {"Path"}, expanded(text_of(oci_["Root"]["Path"]))));
    for (const std::string_view key : {"Namespaces", "MaskedPaths", "ReadonlyPaths"}) {
      body = with(body, {"OCI", "Linux", key}, oci_["Linux"][key]);
    }
    body = with(body, {"OCI", "Annotations"}, annotations());
    body = with(body, {"OCI", "Mounts"}, mounts());
    body = with_honest_environment(with(body, {"OCI", "Process"}, process()), data_, container_);
    return with_devices(with(body, {"storages"}, storages()));
  }

 private:
  std::string expanded(std::string_view text) const {
    std::string result(text);
    for (const std::string_view key : {"root_path", "sfprefix", "cpath", "spath"}) {
      result = replaced(result, fmt::format("$({})", key), text_of(data_["common"][key]));
    }
    result = replaced(replaced(result, "$(bundle-id)", kId), "$(sandbox-id)", kId);
    return replaced(replaced(result, kPodNamePlaceholder, name_), kNamespacePlaceholder,
                    namespace_);
  }

  // Paths and annotations are patterns if they have an anchor.
  std::string instance_of(const Value& listed) const {
    const std::string text = expanded(text_of(listed));
    return text.starts_with('^') || text.ends_with('$') ? example_of(text) : text;
  }

  Value annotations() const {
    std::vector<Value::Member> members;
    for (const auto& [key, value] : oci_["Annotations"].members()) {
      members.emplace_back(key, Value::string(instance_of(value)));
    }
    Value result = with_text(Value::object(members), {"io.kubernetes.cri.sandbox-id"}, kId);
    return with_text(with_text(result, {kPodName}, name_), {kPodNamespace}, namespace_);
  }

  // Those without a source on the host, such as /proc.
  Value mounts() const {
    std::vector<Value> plain;
    for (const Value& mount : oci_["Mounts"].values()) {
      if (text_of(mount["type_"]) != "bind" &&
          text_of(mount["source"]).find('$') == std::string::npos) {
        plain.push_back(mount);
      }
    }
    return Value::array(plain);
  }

  Value process() const {
    Value result = with_text(oci_["Process"], {"SelinuxLabel"}, "");
    result = with_text(with_text(result, {"ApparmorProfile"}, ""), {"User", "Username"}, "");
    for (const auto& [set, listed] : oci_["Process"]["Capabilities"].members()) {
      for (const std::string_view key : {"default_caps", "privileged_caps"}) {
        if (texts_of(listed) != std::vector{fmt::format("$({})", key)}) continue;
        result = with(result, {"Capabilities", text_of(set)}, data_["common"][key]);
      }
    }
    std::vector<std::string> arguments = texts_of(result["Args"]);
    for (std::string& argument : arguments) {
      argument = replaced(replaced(argument, "$$", "$"), kPodNamePlaceholder, name_);
    }
    return arguments.empty() ? result : with(result, {"Args"}, list_of(arguments));
  }

  // Older policies pin an image as "id:id" and "hash:hash", the options of one overlay.
  std::vector<std::string> layers(size_t option) const {
    for (const Value& storage : container_["storages"].values()) {
      const std::vector<std::string> options = texts_of(storage["options"]);
      if (text_of(storage["driver"]) == "overlayfs" && options.size() == 2) {
        return split_at(options[option], ':');
      }
    }
    return {};
  }

  Value storage_for(const Value& listed) const {
    const std::vector<std::string> ids = layers(0);
    const std::vector<std::string> hashes = layers(1);
    const std::string_view mount_point = text_of(listed["mount_point"]);
    Value storage = with_text(listed, {"source"}, instance_of(listed["source"]));
    storage = with_text(storage, {"mount_point"}, instance_of(listed["mount_point"]));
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
    if (text_of(listed["driver"]) == "overlayfs" && !ids.empty()) {
      overlay.push_back(fmt::format("{}overlay-rw", kLayerOption));
      overlay.push_back("lowerdir=" + texts_of(listed["options"]).at(0));
      return with(storage, {"options"}, list_of(overlay));
    }
    // A block device is mounted under its own address.
    if (const size_t at = mount_point.find("$(b64"); at != mount_point.npos) {
      if (text_of(listed["driver"]).empty()) storage = with_text(storage, {"driver"}, "blk");
      storage = with_text(with_text(storage, {"source"}, "01"), {"mount_point"},
                          expanded(mount_point.substr(0, at)) + to_base64("01"));
    }
    return storage;
  }

  Value storages() const {
    std::vector<Value> made;
    for (const Value& listed : container_["storages"].values()) made.push_back(storage_for(listed));
    return Value::array(made);
  }

  // Other devices may be left out, but each GPU must be there with its annotation.
  Value with_devices(Value body) const {
    std::vector<Value> devices;
    for (const Value& listed : container_["devices"].values()) {
      if (!text_of(listed["type_"]).starts_with("vfio")) continue;
      const size_t number = devices.size();
      const std::string_view path = text_of(listed["container_path"]);
      // "/dev/vfio/0" has the id "0", and "/dev/vfio/devices/vfio0" the id "vfio0".
      const bool is_folder = path == "/dev/vfio";
      Value device =
          with_text(listed, {"id"}, fmt::format("{}{}", is_folder ? "" : "vfio", number));
      device = with_text(device, {"container_path"},
                         fmt::format("{}{}{}", path, is_folder ? "/" : "", number));
      devices.push_back(with(device, {"options"}, rego::parse_json(R"(["0000:00:01.0=01/00"])")));
      const std::string key = fmt::format("cdi.k8s.io/vfio{}", number);
      for (const auto& [keys, values] : container_["runtime_anno_patterns"].members()) {
        if (!matches(text_of(keys), key)) continue;
        body = with_text(body, {"OCI", "Annotations", key}, example_of(text_of(values)));
      }
    }
    return with(body, {"devices"}, Value::array(devices));
  }

  const Value& data_;
  const Value& container_;
  const Value& oci_;
  std::string name_;
  std::string namespace_;
};

}  // namespace

bool has_layers(const Value& container) {
  return std::ranges::any_of(container["storages"].values(), [](const Value& storage) {
    return text_of(storage["driver"]) == "overlayfs";
  });
}

std::vector<Value> made_up_requests(const Value& policy_data, const Value& container) {
  const Value honest = Maker(policy_data, container).request();
  const std::span<const Value> storages = honest["storages"].values();
  std::vector<Value> pulled(storages.begin(), storages.end());
  pulled.push_back(pulled_image(honest, text_of(honest["OCI"]["Annotations"][kImageName])));

  std::vector<Value> requests = {honest, with(honest, {"storages"}, Value::array(pulled))};
  if (!has_layers(container)) std::swap(requests[0], requests[1]);
  // The rules count the storages, so copies of one stand in for any that was guessed wrong.
  for (const Value& storage : storages.first(std::min(storages.size(), kMaxStoragesTried))) {
    requests.push_back(with(honest, {"storages"}, Value::array({storages.size(), storage})));
  }
  // Where the rules take no real value for a placeholder, they still take its own text.
  for (size_t i = 0, count = requests.size(); i < count; ++i) {
    requests.push_back(
        with(requests[i], {"OCI", "Process", "Env"}, container["OCI"]["Process"]["Env"]));
  }
  return requests;
}

Value with_honest_environment(const Value& create, const Value& policy_data,
                              const Value& container) {
  std::vector<std::string> entries;
  for (const auto& [name, listed] : listed_variables(container)) {
    const bool is_in_settings = variable_value(listed.back()) == kSettingsPlaceholder;
    entries.push_back(is_in_settings
                          ? name + "=" + example_of(text_of(pattern_in_settings(policy_data, name)))
                          : filled_in(listed.back(), create));
  }
  return with(create, {"OCI", "Process", "Env"}, list_of(entries));
}

Value with_other_id(const Value& create) {
  const std::string other(kId.size(), 'd');
  const Value copy = rego::parse_json(replaced(rego::to_json(create), kId, other));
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

}  // namespace verbatim::policy::audit
