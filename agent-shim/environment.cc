#include "agent-shim/environment.h"

#include <algorithm>
#include <map>

#include "base/error.h"

namespace verbatim::shim {
namespace {

void require_deliverable(std::string_view entry, size_t position) {
  const auto refuse = [position](const char* reason, const std::string& cause) {
    throw BadInput(reason, "environment entry " + std::to_string(position) + " " + cause);
  };
  if (entry.find('\0') != entry.npos) refuse("env_nul", "contains a NUL byte");
  if (entry.find('=') == entry.npos) refuse("env_no_equals", "has no \"=\"");
  if (entry.front() == '=') refuse("env_empty_name", "has an empty name");
  if (entry.size() > kMaxEntrySize) {
    refuse("env_too_long", "is " + std::to_string(entry.size()) + " bytes long; execve takes " +
                               std::to_string(kMaxEntrySize));
  }
}

}  // namespace

std::vector<std::string> exact_environment(std::span<const std::string> entries) {
  std::vector<std::string> environment;
  std::map<std::string_view, size_t> place_of;
  for (size_t i = 0; i < entries.size(); ++i) {
    require_deliverable(entries[i], i + 1);
    const auto [place, is_new] = place_of.try_emplace(name_of(entries[i]), environment.size());
    if (is_new) environment.emplace_back();
    environment[place->second] = entries[i];
  }
  return environment;
}

bool has_home(std::span<const std::string> environment) {
  return std::any_of(environment.begin(), environment.end(),
                     [](const std::string& entry) { return name_of(entry) == "HOME"; });
}

}  // namespace verbatim::shim
