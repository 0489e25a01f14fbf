#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "policy/rego/value.h"

// What the audit's requests ask for, where they stand for anything that the host may choose.
namespace verbatim::policy::audit {

inline constexpr std::string_view kOtherImage = "example.org/other:1";

// A file or folder that the host fills with CopyFile, for the container of an honest request.
inline constexpr std::string_view kHostsFiles =
    "/run/kata-containers/shared/containers/"
    "c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0-0123456789abcdef-files";

// A disk of the host's, as a storage without its mount_point.
inline constexpr std::string_view kHostsDisk = R"({"driver": "blk", "driver_options": [],
    "source": "09", "fstype": "ext4", "options": [], "fs_group": null, "shared": false})";

inline rego::Value with_item(const rego::Value& list, const rego::Value& item) {
  std::vector<rego::Value> items(list.values().begin(), list.values().end());
  items.push_back(item);
  return rego::Value::array(std::move(items));
}

// Rules may forbid one shell by name, and overlook another.
inline std::vector<std::vector<std::string>> any_commands() {
  return {{"sh", "-c", "id"},
          {"/bin/sh", "-c", "id"},
          {"bash", "-c", "id"},
          {"/bin/bash", "-c", "id"},
          {"env", "sh", "-c", "id"}};
}

}  // namespace verbatim::policy::audit
