#include "agent-shim/agent_version.h"

#include <charconv>
#include <utility>

#include "agent-shim/system.h"
#include "base/escape.h"

namespace verbatim::shim {
namespace {

// Major and minor version.
using Release = std::pair<unsigned, unsigned>;
// Older agents use init-data without writing it to a file, so initdata_gate.cc cannot hold them.
constexpr Release kOldest = {3, 19};
constexpr Release kNewest = {4, 1};

Release release_of(std::string_view version) {
  Release release;
  const char* const end = version.end();
  const char* const dot = std::from_chars(version.begin(), end, release.first).ptr;
  const bool has_minor =
      dot != end && *dot == '.' && std::from_chars(dot + 1, end, release.second).ec == std::errc();
  return has_minor ? release : Release();
}

}  // namespace

void require_supported_release(std::string_view version) {
  if (release_of(version) >= kOldest) return;
  refuse("old_agent", "kata-agent " + quote_start(version) +
                          " is older than 3.19, so the shim cannot bind it to measured init-data");
}

std::string version_of_policy_agent(std::string_view banner) {
  constexpr std::string_view kStart = "kata-agent version ";
  if (!banner.starts_with(kStart))
    refuse("unknown_agent", "not a kata-agent: " + quote_start(banner));
  const std::string_view version =
      banner.substr(kStart.size(), banner.find(' ', kStart.size()) - kStart.size());
  if (release_of(version) == Release())
    refuse("unknown_agent", quote_start(version) + " is not a release of kata-agent");
  require_supported_release(version);
  if (banner.find("\"agent-policy\"") == banner.npos) {
    refuse("agent_without_policy", "this kata-agent was built without policy support");
  }
  return std::string(version);
}

void require_known_agent(std::string_view banner, std::string_view also_accepted) {
  const std::string version = version_of_policy_agent(banner);
  if (release_of(version) <= kNewest || version == also_accepted) return;
  refuse("unknown_agent", "kata-agent " + quote_start(version) +
                              " is not known to work with the shim; use `verbatim image add`, "
                              "which tries the agent, or build the overlay with --accept-agent");
}

}  // namespace verbatim::shim
