#include "agent-shim/agent_version.h"

#include <charconv>
#include <utility>

#include "agent-shim/system.h"
#include "base/escape.h"

namespace verbatim::shim {
namespace {

// Major and minor version.
using Release = std::pair<unsigned, unsigned>;
constexpr Release kOldest = {3, 16};  // The first with init-data.
constexpr Release kNewest = {4, 1};

Release release_of(std::string_view version) {
  Release release;
  const char* const end = version.data() + version.size();
  const char* const dot = std::from_chars(version.data(), end, release.first).ptr;
  const bool has_minor =
      dot != end && *dot == '.' && std::from_chars(dot + 1, end, release.second).ec == std::errc();
  return has_minor ? release : Release();
}

}  // namespace

void require_known_agent(std::string_view banner, std::string_view also_accepted) {
  constexpr std::string_view kStart = "kata-agent version ";
  if (!banner.starts_with(kStart))
    refuse("unknown_agent", "not a kata-agent: " + quote_start(banner));
  const std::string_view version =
      banner.substr(kStart.size(), banner.find(' ', kStart.size()) - kStart.size());
  const Release release = release_of(version);
  if ((release < kOldest || release > kNewest) && (version.empty() || version != also_accepted)) {
    refuse("unknown_agent", "kata-agent " + quote_start(version) +
                                " is not known to work with the shim; test it with boot-test, then "
                                "build the overlay with --accept-agent");
  }
  if (banner.find("\"agent-policy\"") == banner.npos) {
    refuse("agent_without_policy", "this kata-agent was built without policy support");
  }
}

}  // namespace verbatim::shim
