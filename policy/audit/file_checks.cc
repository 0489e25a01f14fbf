// Mounts, storages and devices.

#include <fmt/core.h>

#include "base/escape.h"
#include "policy/audit/host_checks.h"
#include "policy/audit/hostile_values.h"
#include "policy/rego/value_json.h"
#include "policy/values.h"

namespace verbatim::policy::audit {
namespace {

using enum FindingType;
using rego::Value;

// Where the guest keeps its init-data.
constexpr std::string_view kPlace = "/run/confidential-containers";

bool claim_mount(SimulatedHost& host, const Value& mount) {
  const std::string_view destination = text_of(mount["destination"]);
  const bool is_hosts = text_of(mount["source"]) == kHostsFiles;
  return host.claim_change(
      kMountUnchecked,
      fmt::format("{} is allowed at {}",
                  is_hosts ? "a folder of the host's" : "a folder of the guest's own",
                  quote_start(destination)),
      {"OCI", "Mounts"}, with_item(host.create()["OCI"]["Mounts"], mount),
      {.subject = std::string(destination)});
}

void check_mounts(SimulatedHost& host) {
  static const Value kOverPrograms =
      with(rego::parse_json(
               R"({"destination": "/usr/bin", "type_": "bind", "options": ["rbind", "ro"]})"),
           {"source"}, Value::string(kHostsFiles));
  if (!host.container().mounts.empty()) {
    host.claim_change(kMountsOptional, "a request without mounts is allowed", {"OCI", "Mounts"},
                      Value::array({}));
  }
  if (claim_mount(host, kOverPrograms)) return;
  // genpolicy's patterns go through one rule, so the first speaks for them. An empty source matches
  // anything before Kata 4.1.0.
  bool has_tried = false;
  for (const model::Mount& mount : host.container().mounts) {
    if (mount.type != "bind" || mount.source == "/") continue;
    const bool is_generated = mount.source.find("$(") != std::string::npos;
    if (is_generated && has_tried) continue;
    has_tried |= is_generated;
    const auto claim_source = [&](std::string_view source) {
      return claim_mount(host, with(mount.listed, {"source"}, Value::string(source)));
    };
    if (claim_source("/") || (!is_generated && claim_source(kPlace))) return;
  }
}

void check_devices(SimulatedHost& host) {
  static const Value kNode = rego::parse_json(R"({"Path": "/dev/mem", "Type": "c", "Major": 1,
      "Minor": 1, "FileMode": 438, "UID": 0, "GID": 0})");
  static const Value kDisk = rego::parse_json(R"({"id": "09", "type_": "blk", "vm_path": "",
      "container_path": "/dev/other", "options": []})");
  const Value& create = host.create();
  if (host.claim_change(kDeviceUnchecked, "/dev/mem is allowed", {"OCI", "Linux", "Devices"},
                        with_item(create["OCI"]["Linux"]["Devices"], kNode))) {
    return;
  }
  host.claim_change(kDeviceUnchecked, "a disk of the host's is allowed", {"devices"},
                    with_item(create["devices"], kDisk));
}

}  // namespace

void check_files(SimulatedHost& host) {
  static const Value kDisk =
      with(rego::parse_json(kHostsDisk), {"mount_point"}, Value::string(kPlace));
  check_mounts(host);
  host.claim_change(kStorageUnchecked, fmt::format("a disk is allowed at {}", kPlace), {"storages"},
                    with_item(host.create()["storages"], kDisk));
  check_devices(host);
}

}  // namespace verbatim::policy::audit
