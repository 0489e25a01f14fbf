#include "pss/standard.h"

#include <array>
#include <charconv>

#include "base/error.h"
#include "base/escape.h"

namespace verbatim::pss {
namespace {

constexpr std::array<std::string_view, 3> kLevelNames = {"privileged", "baseline", "restricted"};

}  // namespace

std::string Standard::level_name() const {
  return std::string(kLevelNames.at(static_cast<size_t>(level)));
}

std::string Standard::version_name() const { return "v1." + std::to_string(version); }

std::string Standard::name() const { return level_name() + ":" + version_name(); }

Level level_named(std::string_view name) {
  for (size_t i = 0; i < kLevelNames.size(); ++i) {
    if (name == kLevelNames[i]) return static_cast<Level>(i);
  }
  throw BadInput("pss_level",
                 quote_start(name) + " is not a level: use privileged, baseline or restricted");
}

std::optional<int> version_named(std::string_view name) {
  if (name == "latest") return std::nullopt;
  Standard standard{.version = -1};
  if (name.size() > 3) std::from_chars(&name[3], name.data() + name.size(), standard.version);
  if (standard.version >= 0 && standard.version_name() == name) return standard.version;
  throw BadInput("pss_version",
                 quote_start(name) + " is not a version: use latest, or a form such as v1.34");
}

}  // namespace verbatim::pss
