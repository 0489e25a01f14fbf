// policy_data gives paths as loose patterns. None is passed on. Each is read as literal text with
// a few known marks, and the guard's own pattern is made from that:
//
//   "$(sfprefix)hosts$"  is  "<shared>/<watchable><id>-<random>-hosts"

#include <fmt/core.h>

#include <algorithm>

#include "base/base64.h"
#include "base/escape.h"
#include "base/text.h"
#include "policy/guard/facts.h"
#include "policy/model/environment.h"
#include "policy/values.h"

namespace verbatim::policy::guard {
namespace {

using model::Container;
using model::Storage;
using model::Texts;

constexpr std::string_view kShared = "/run/kata-containers/shared/containers";
constexpr std::string_view kPulledRoot = "/run/kata-containers/<id>/rootfs";
constexpr std::string_view kLayerOption = "io.katacontainers.fs-opt.";
// A PCI, SCSI or CCW address. The agent would take a path, such as "/dev/vda", as it is.
constexpr const char* kDiskAddress = "^[0-9a-f][0-9a-f:./]*$";

// The kubelet mounts these only if the service account, or Azure's webhook, says so.
constexpr std::string_view kOptionalMounts[] = {"/var/run/secrets/kubernetes.io/serviceaccount",
                                                "/var/run/secrets/azure/tokens"};

Json storage_fields(std::string_view file_system, const Texts& options,
                    const Texts& driver_options = {}, Json fs_group = {}, bool is_shared = false) {
  return Json::Object{{"driver_options", array_of(driver_options)},
                      {"fstype", file_system},
                      {"options", array_of(options)},
                      {"fs_group", std::move(fs_group)},
                      {"shared", is_shared}};
}

Json fields_of(const Storage& storage) {
  return storage_fields(storage.file_system, storage.options, storage.driver_options,
                        json_of(storage.fs_group), storage.is_shared);
}

bool is_disk(const Storage& storage) { return storage.mount_point == "$(spath)/$(b64_device_id)"; }

// A runtime completes an image's name with the default registry.
std::string repository_pattern(std::string name) {
  const std::string first = name.substr(0, name.find('/'));
  if (first == "docker.io" || first == "index.docker.io") {
    name.erase(0, first.size() + 1);
  } else if (first != name && (first.find_first_of(".:") != first.npos || first == "localhost")) {
    return model::pattern_for_text(name);
  }
  if (name.starts_with("library/")) name.erase(0, name.find('/') + 1);
  return fmt::format(R"((?:(?:index\.)?docker\.io/)?{}{})",
                     name.find('/') == name.npos ? "(?:library/)?" : "",
                     model::pattern_for_text(name));
}

class FileFacts {
 public:
  FileFacts(const Container& container, const model::PolicyData& data, const Settings& settings,
            std::set<std::string>& volumes)
      : container_(container), data_(data), settings_(settings), volumes_(volumes) {}

  Json::Object take() {
    Json::Object facts = root_facts();
    for (size_t i = 0; i < container_.storages.size(); ++i) add_storage(i);
    Json::Array storages;
    for (const auto& [kind, count] : storages_) {
      Json::Object object = Json::parse(kind).object();
      object.emplace_back("count", count);
      storages.emplace_back(std::move(object));
    }
    facts.insert(facts.end(), {{"storages", std::move(storages)},
                               {"mount_points", mount_points_.size() + disks_.size()},
                               {"mounts", mount_facts()}});
    std::ranges::move(device_facts(), std::back_inserter(facts));
    return facts;
  }

 private:
  [[noreturn]] void refuse(std::string_view field, std::string_view cause) const {
    cannot_cover(fmt::format("containers[{}].{}", container_.index, field), cause);
  }

  std::string marked(const std::string& listed, std::string_view field) const {
    if (listed.find('<') != listed.npos) refuse(field, "it has a \"<\"");
    if (!listed.starts_with('^') && listed.find('$') == listed.npos) return listed;
    std::string path = replaced(listed, "$(root_path)", data_.common.text("root_path"));
    for (const auto& [from, to] :
         std::initializer_list<std::pair<std::string_view, std::string_view>>{
             {"$(sfprefix)", "<shared>/<watchable><id>-<random>-"},
             {"$(cpath)", "<shared>"},
             {kShared, "<shared>"},
             {"<shared>(?:/passthrough)?", "<shared>"},
             {"$(bundle-id)", "<id>"},
             {"$(sandbox-id)", container_.is_pause ? "<id>" : "<pod>"},
             {"[a-z0-9]{16}", "<random>"},
             {R"(\.)", "."},
             {R"(\-)", "-"}}) {
      path = replaced(path, from, to);
    }
    if (path.starts_with('^')) path.erase(0, 1);
    if (path.ends_with('$')) path.pop_back();
    if (path.find_first_of(R"(\+*?()|[]{}^$)") != path.npos) {
      refuse(field, quote_start(listed) + " is not a known form of path");
    }
    return path;
  }

  Json path_facts(const std::string& listed, std::string_view field) {
    const std::string path = marked(listed, field);
    if (!path.starts_with("<shared>")) return path;
    for (const std::string& folder :
         {std::string(kShared), fmt::format("{}/passthrough", kShared)}) {
      if (path.find("<id>-<random>-") == path.npos) break;
      volumes_.insert(replaced(replaced(path, "<shared>", folder), "<watchable>", ""));
    }
    std::string pattern = "^" + model::pattern_for_text(path) + "$";
    pattern = replaced(pattern, "<shared>", fmt::format("{}(?:/passthrough)?", kShared));
    return matching(
        replaced(replaced(pattern, "<watchable>", "(?:watchable/)?"), "<random>", "[a-z0-9]{16}"));
  }

  Json pull_facts() const {
    if (container_.is_pause) return "pause";
    const std::string& name = container_.image.name;
    const size_t at = std::min(name.find('@'), name.size());
    const size_t colon = std::min(name.find(':', name.rfind('/', at) + 1), at);
    const std::string repository = repository_pattern(name.substr(0, colon));
    if (at < name.size()) {
      // The digest binds the content, whichever registry serves it.
      const std::string pinned =
          "[A-Za-z0-9][A-Za-z0-9._:/-]*" + model::pattern_for_text(name.substr(at));
      if (!name.substr(at).starts_with("@sha256:") && !name.substr(at).starts_with("@sha512:")) {
        refuse("OCI.Annotations", "the image's digest is not SHA-256 or SHA-512");
      }
      // containerd can give an image's tag, if the node has pulled it by both.
      if (!settings_.allows(Opening::kImageTag)) return matching("^" + pinned + "$");
      return matching(fmt::format("^(?:{}|{}:[A-Za-z0-9._-]+)$", pinned, repository));
    }
    if (name.empty()) refuse("OCI.Annotations", "it names no image");
    if (!settings_.allows(Opening::kImageTag)) {
      needs_opening(
          Opening::kImageTag,
          fmt::format("container {} names the image {} by tag, which pins no content; run "
                      "`verbatim pin-images MANIFEST -o MANIFEST` and then genpolicy again",
                      quote_start(container_.name), quote_start(name)));
    }
    return matching(
        fmt::format("^{}{}$", repository,
                    colon < at ? model::pattern_for_text(name.substr(colon)) : "(?::latest)?"));
  }

  Json::Object root_facts() {
    const std::string root =
        replaced(marked(container_.root.path, "OCI.Root.Path"), "<shared>", kShared);
    const bool is_pulled = root == kPulledRoot && !container_.image.has_layers;
    if (!is_pulled && root != fmt::format("{}/<id>", kShared) &&
        root != fmt::format("{}/<id>/rootfs", kShared)) {
      refuse("OCI.Root.Path",
             quote_start(container_.root.path) + " is not a known place for a root");
    }
    if (!is_pulled && !settings_.allows(Opening::kSharedRootfs)) {
      if (!container_.image.has_layers) {
        needs_opening(
            Opening::kSharedRootfs,
            "the host supplies the containers' roots, so no image can be pinned; generate "
            "the policy for guest pull");
      }
      add_layers(root);
    }
    return {{"root", root},
            {"read_only", container_.root.is_read_only},
            {"pull", is_pulled ? pull_facts() : Json()}};
  }

  // Each layer is a disk under dm-verity, as Microsoft's tardev snapshotter sends them.
  void add_layers(const std::string& root) {
    const model::Image& image = container_.image;
    if (image.layer_ids.empty() || image.layer_ids.size() != image.layer_hashes.size()) {
      refuse("storages", "its layers and their hashes do not pair up");
    }
    Texts overlay = {fmt::format(
        "{}layer-src-prefix=/var/lib/containerd/io.containerd.snapshotter.v1.tardev/layers",
        kLayerOption)};
    std::string lower;
    for (size_t i = 0; i < image.layer_ids.size(); ++i) {
      const std::string& id = image.layer_ids[i];
      const std::string options =
          fmt::format("ro,{0}block_device=file,{0}is-layer,{0}root-hash={1}", kLayerOption,
                      image.layer_hashes[i]);
      add_kind({"blk"}, matching(kDiskAddress), "/run/kata-containers/sandbox/layers/" + id,
               storage_fields("tar", split_at(options, ',')));
      overlay.push_back(fmt::format("{}layer={}", kLayerOption,
                                    to_base64(fmt::format("{},tar,{}", id, options))));
      lower += (lower.empty() ? "" : ":") + id;
    }
    overlay.insert(overlay.end(), {fmt::format("{}overlay-rw", kLayerOption), "lowerdir=" + lower});
    const auto listed =
        std::ranges::find(container_.storages, model::kOverlayDriver, &Storage::driver);
    add_kind({listed->driver}, "none", root, storage_fields(listed->file_system, overlay));
  }

  // Equal storages are one kind, with a count. Returns the kind's place.
  size_t add_kind(const Texts& drivers, Json source, const Json& mount_point, Json fields,
                  bool has_own_mount_point = false) {
    if (!has_own_mount_point) mount_points_.insert(mount_point.dump());
    const std::string kind = Json(Json::Object{{"drivers", array_of(drivers)},
                                               {"source", std::move(source)},
                                               {"mount_point", mount_point},
                                               {"fields", std::move(fields)}})
                                 .dump();
    auto found = std::ranges::find(storages_, kind, &std::pair<std::string, size_t>::first);
    if (found == storages_.end()) found = storages_.insert(found, {kind, 0});
    ++found->second;
    return static_cast<size_t>(found - storages_.begin());
  }

  void add_storage(size_t index) {
    const Storage& storage = container_.storages[index];
    const std::string field = fmt::format("storages[{}]", index);
    if (storage.driver == model::kOverlayDriver || storage.mount_point.starts_with("$(layer"))
      return;
    if (is_disk(storage)) {
      disks_.push_back(add_kind({"blk", "blk-ccw", "scsi"}, matching(kDiskAddress),
                                matching("^/run/kata-containers/sandbox/storage/[A-Za-z0-9_=-]+$"),
                                fields_of(storage), /*has_own_mount_point=*/true));
      return;
    }
    const std::string mount_point = marked(storage.mount_point, field);
    const bool is_known =
        storage.driver == "ephemeral"
            ? mount_point.starts_with("/run/kata-containers/sandbox/ephemeral/")
        : storage.driver == "local"
            ? mount_point.starts_with("<shared>/<pod>/")
            : storage.driver == "watchable-bind" && mount_point.starts_with("<shared>/watchable/");
    if (!is_known || mount_point.find("/..") != mount_point.npos) {
      refuse(field, "the driver " + quote_start(storage.driver) + " is not known, or not there");
    }
    add_kind({storage.driver}, path_facts(storage.source, field),
             path_facts(storage.mount_point, field), fields_of(storage));
  }

  // genpolicy lists disks and their mounts in the same order.
  Json disk_source(size_t number, std::string_view field) const {
    const auto mounts = std::ranges::count(container_.mounts, "", &model::Mount::source);
    const bool are_alike =
        !disks_.empty() && std::ranges::count(disks_, disks_[0]) == std::ssize(disks_);
    if (!are_alike && mounts != std::ssize(disks_))
      refuse(field, "it is not clear which disk it is of");
    return Json::Object{{"storage", disks_.at(are_alike ? 0 : number)}};
  }

  Json mount_facts() {
    std::set<std::string> destinations;
    for (const model::Mount& mount : container_.mounts) {
      if (mount.destination.find_first_not_of("/.") == std::string::npos ||
          !destinations.insert(mount.destination).second) {
        refuse("OCI.Mounts", quote_start(mount.destination) + " is the root, or is listed twice");
      }
    }
    Json::Object mounts;
    size_t disks = 0;
    for (const model::Mount& mount : container_.mounts) {
      const std::string field = fmt::format("OCI.Mounts[{}].source", mounts.size());
      Texts options = mount.options;
      Texts may_have;
      if (mount.type == "cgroup")
        may_have = texts_of(data_.cluster_settings["cgroup_mount_extras_allowed"]);
      // A privileged container may get less than it asks for.
      if (mount.type == "sysfs" && std::erase(options, "rw") > 0) may_have = {"ro", "rw"};
      std::erase_if(may_have,
                    [&](const auto& extra) { return std::ranges::count(options, extra) > 0; });
      Texts below;
      for (size_t end = 0; (end = mount.destination.find('/', end + 1)) != std::string::npos;) {
        for (const size_t size : {end, end + 1}) {
          const std::string above = mount.destination.substr(0, size);
          if (above != mount.destination && destinations.contains(above)) below.push_back(above);
        }
      }
      Json::Object facts = {{"source", mount.source.empty() ? disk_source(disks++, field)
                                                            : path_facts(mount.source, field)},
                            {"type", mount.type},
                            {"options", array_of(options)},
                            {"may_have", array_of(may_have)},
                            {"below", array_of(below)}};
      if (std::ranges::count(kOptionalMounts, mount.destination) > 0)
        facts.emplace_back("optional", true);
      mounts.emplace_back(mount.destination, std::move(facts));
    }
    return mounts;
  }

  Json::Object device_facts() const {
    Json::Array devices;
    std::vector<const model::Device*> vfio;
    for (const model::Device& device : container_.devices) {
      if (device.type.starts_with("vfio")) {
        vfio.push_back(&device);
        continue;
      }
      devices.emplace_back(Json::Object{{"path", device.container_path},
                                        {"types", Json::Array{"blk", "blk-ccw", "scsi"}},
                                        {"vm_path", "^(?:/dev/[sv]d[a-z]+)?$"},
                                        {"counts", Json::Array{1}}});
    }
    if (!vfio.empty()) {
      // A GPU that the guest booted with comes with an annotation alone.
      devices.emplace_back(Json::Object{
          {"path", matching("^" + model::pattern_for_text(vfio[0]->container_path) + "/?[0-9]+$")},
          {"types", Json::Array{vfio[0]->type}},
          {"vm_path", "^" + model::pattern_for_text(vfio[0]->vm_path) + "$"},
          {"counts", Json::Array{0, vfio.size()}}});
    }
    std::set<std::string_view> nodes;
    for (const rego::Value& node : container_.linux_settings.devices.values()) {
      nodes.insert(text_of(node["Path"]));
    }
    return {{"devices", std::move(devices)}, {"device_nodes", array_of(nodes)}};
  }

  const Container& container_;
  const model::PolicyData& data_;
  const Settings& settings_;
  std::set<std::string>& volumes_;
  std::vector<std::pair<std::string, size_t>> storages_;  // Each kind as JSON, and its count.
  std::set<std::string> mount_points_;                    // Those that are not the host's choice.
  std::vector<size_t> disks_;                             // The kind of each.
};

Json sandbox_storage(std::string_view driver, std::string_view source, std::string_view mount_point,
                     const Json& fields) {
  Json::Object storage = fields.object();
  storage.insert(storage.begin(),
                 {{"driver", driver}, {"source", source}, {"mount_point", mount_point}});
  return storage;
}

}  // namespace

Json::Object file_facts(const Container& container, const model::PolicyData& data,
                        const Settings& settings, std::set<std::string>& volumes) {
  return FileFacts(container, data, settings, volumes).take();
}

Json::Object sandbox_facts(const model::PolicyData& data, const Settings& settings) {
  constexpr std::string_view kShm = "/run/kata-containers/sandbox/shm";
  const bool may_share =
      settings.allows(Opening::kSharedFs) || settings.allows(Opening::kSharedRootfs);
  Json::Array required;
  for (const Storage& storage : data.sandbox_storages) {
    if (storage.driver == "ephemeral" && storage.file_system == "tmpfs" &&
        storage.mount_point == kShm) {
      required.push_back(sandbox_storage(storage.driver, storage.source, kShm, fields_of(storage)));
    } else if (storage.driver != "virtio-fs") {
      cannot_cover("sandbox.storages",
                   quote_start(storage.mount_point) + " is not a known storage");
    } else if (!may_share) {
      needs_opening(Opening::kSharedFs,
                    "the host shares a folder with the guest; generate the policy for shared_fs = "
                    "\"none\"");
    }
  }
  // The earliest releases list none, and their runtimes send this one.
  if (data.sandbox_storages.empty()) {
    required.push_back(sandbox_storage(
        "ephemeral", "shm", kShm,
        storage_fields("tmpfs", {"noexec", "nosuid", "nodev", "mode=1777", "size=67108864"})));
  }
  Json::Array optional;
  if (may_share) {
    optional.push_back(sandbox_storage("virtio-fs", "kataShared", fmt::format("{}/", kShared),
                                       storage_fields("virtiofs", {})));
  }
  return {{"storages", std::move(required)}, {"optional_storages", std::move(optional)}};
}

}  // namespace verbatim::policy::guard
