// The agent pulls what a storage's `source` names, whatever the annotations say. Without a pull,
// it mounts the folder that OCI.Root.Path names.

#include <fmt/core.h>

#include "base/escape.h"
#include "policy/audit/honest_request.h"
#include "policy/audit/host_checks.h"
#include "policy/audit/hostile_values.h"
#include "policy/audit/pod_checks.h"
#include "policy/rego/value_json.h"
#include "policy/values.h"

namespace verbatim::policy::audit {
namespace {

using enum FindingType;
using rego::Value;

// The request with `root` in place of its pull, or with none.
Value with_root_storage(const Value& create, const Value& root) {
  std::vector<Value> storages;
  for (const Value& storage : create["storages"].values()) {
    if (text_of(storage["driver"]) != model::kGuestPullDriver) storages.push_back(storage);
  }
  if (root.is_defined()) storages.push_back(root);
  return with(create, {"storages"}, Value::array(storages));
}

bool claim_pull(SimulatedHost& host, FindingType type, std::string_view image) {
  const Value renamed =
      with(host.create(), {"OCI", "Annotations", kImageName}, Value::string(image));
  for (const Value& create : {renamed, host.create()}) {
    if (host.claim(type, fmt::format("pulling {} is allowed", printable(image)),
                   host.creating(with_root_storage(create, pulled_image(create, image))))) {
      return true;
    }
  }
  return false;
}

bool has_digest(std::string_view image) { return image.find("@sha") != image.npos; }

void check_pull(SimulatedHost& host) {
  const model::Image& image = host.container().image;
  if (host.container().is_pause) {
    claim_pull(host, kPauseReplaceable, kOtherImage);
    return;
  }
  if (claim_pull(host, kImageUnchecked, kOtherImage) || image.has_layers) return;
  // The root is then in a folder that the host shares, so the name is all that stands for it.
  const Value unpulled = with_root_storage(host.create(), {});
  if (text_of(unpulled["OCI"]["Root"]["Path"]).starts_with("/run/kata-containers/shared/") &&
      host.claim(kImageUnchecked, "a root that the host shares is allowed",
                 host.creating(unpulled))) {
    return;
  }
  if (image.name.empty() || has_digest(image.name)) return;
  // Rules that look for the name inside the source, or at its start.
  const bool is_host_name = image.name.find_first_of("/:") == std::string::npos;
  if (claim_pull(host, kImageUnchecked, "example.org/" + image.name) ||
      (is_host_name && claim_pull(host, kImageUnchecked, image.name + ".example.org/other:1"))) {
    return;
  }
  host.claim(kImageByTag, quote_start(image.name) + " is allowed", host.creating(host.create()),
             {.subject = image.name});
}

void check_root(SimulatedHost& host) {
  const Value& path = host.create()["OCI"]["Root"]["Path"];
  const Value disk = with(rego::parse_json(kHostsDisk), {"mount_point"}, path);
  if (host.claim(kRootReplaceable, "a disk of the host's is allowed at the root's path",
                 host.creating(with_root_storage(host.create(), disk)))) {
    return;
  }
  // It ends with the listed path, for rules that only search for that.
  const std::string folder = fmt::format("{}{}", kHostsFiles, text_of(path));
  const Value create =
      with(with_root_storage(host.create(), {}), {"OCI", "Root", "Path"}, Value::string(folder));
  host.claim(kRootReplaceable, "a root that CopyFile has filled is allowed, with no pull",
             {copy_of_file(folder + "/bin/sh"), host.creating(create).at(0)});
}

void check_mount_point(SimulatedHost& host) {
  constexpr std::string_view kPlace = "/run/kata-containers/sandbox/shm";
  const model::Container& container = host.container();
  const Value pull =
      pulled_image(host.create(), container.is_pause ? "pause" : container.image.name);
  const Value elsewhere = with(pull, {"mount_point"}, Value::string(kPlace));
  host.claim(kPullMountPoint, fmt::format("a pull storage is allowed at {}", kPlace),
             host.creating(with_root_storage(host.create(), elsewhere)));
}

}  // namespace

void check_image(SimulatedHost& host) {
  check_pull(host);
  check_root(host);
  check_mount_point(host);
}

}  // namespace verbatim::policy::audit
