#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "vm-images/root.h"

namespace verbatim::image {

// Beside a moved agent, its version and a newline. The shim does not read it.
inline constexpr const char* kVersionSuffix = ".version";

// A shim that stands in an agent's place.
struct Placement {
  std::string path;
  std::string shim_sha256;
  std::string agent_sha256;
  std::string agent_version;  // As `image add` recorded it; the image's own word.
  bool is_recorded;           // Whether the shim will take this agent.
};

// Where a root has agents and shims. They are told by content, wherever they are, and none is run.
struct Survey {
  std::vector<Placement> placements;
  std::vector<std::string> bare_agents;      // Those that can start without a shim.
  std::vector<std::string> replaced_agents;  // See Root::replaced().
  // Shims without a moved agent, such as the overlay's, each with its SHA-256.
  std::map<std::string, std::string> other_shims;
  std::vector<std::string> packed;  // Programs whose content UPX hides.
  // Links and small files that could start a moved agent, and files among those that are none.
  std::vector<std::string> side_doors;
  std::optional<std::string> default_policy;  // Its resolved path.
  bool insecure_no_tee = false;
};

Survey survey_of(const Root& root);

bool is_packed(std::string_view program);
bool is_shim(std::string_view program);
std::string sha256_of(std::string_view bytes);

}  // namespace verbatim::image
