#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "pss/field.h"
#include "pss/words.h"

namespace verbatim::pss {

// What is known of an image.
struct Image {
  std::optional<std::string> user;  // Its USER, where empty means root. Nothing if it was not read.
  std::vector<int64_t> ports;
  Words volumes;
  std::string source;  // Where it was read, or why it was not. Safe on a terminal.
  // A UID as which the operator says that it works.
  std::optional<int64_t> safe_user;

  // The UID that the kubelet sees. Nothing for a name, which it cannot check, even `root`.
  std::optional<int64_t> uid() const;
  bool is_root() const;

  Json to_json() const;
  static Image from_json(const Field& json);
};

using Images = std::map<std::string, Image>;

struct ImageReader {
  Words layouts;  // Folders in the OCI image layout, tried first.
  bool use_crane = false;
  std::string platform = "linux/amd64";

  // An image that is not found has no user. Throws BadInput for a broken layout, or without crane.
  Image read(const std::string& reference) const;
};

}  // namespace verbatim::pss
