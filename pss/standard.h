#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace verbatim::pss {

// Each is stricter than the one before.
enum class Level { kPrivileged, kBaseline, kRestricted };

// A version is the N of Kubernetes v1.N. This is the newest whose checks are known.
inline constexpr int kNewestVersion = 37;

// The start of the labels and audit annotations of Pod Security admission.
inline constexpr std::string_view kLabelPrefix = "pod-security.kubernetes.io/";

// One of the Pod Security Standards, at a pinned version.
struct Standard {
  Level level = Level::kRestricted;
  int version = kNewestVersion;

  std::string level_name() const;
  std::string version_name() const;  // "v1.34"
  std::string name() const;          // "restricted:v1.34"
};

// These take just what the API server takes in a label, and throw BadInput.
Level level_named(std::string_view name);
// Nothing for "latest".
std::optional<int> version_named(std::string_view name);

}  // namespace verbatim::pss
