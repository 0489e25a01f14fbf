#include <algorithm>

#include "base/error.h"
#include "base/escape.h"
#include "policy/guard/guard.h"
#include "policy/values.h"

namespace verbatim::policy::guard {
namespace {

using enum Opening;

constexpr OpeningName kOpenings[] = {
    {kImageTag, "image-tag", "an image may be pulled by a tag, whose content its registry chooses"},
    {kLogs, "logs", "the host may read a process's output and termination message"},
    {kStreamWrite, "stream-write", "the host may write to a process's input"},
    {kExecPatterns, "exec-patterns", "the host may run commands that match the settings' patterns"},
    {kGroups, "groups", "the host chooses a process's groups"},
    {kSharedFs, "shared-fs", "the host shares a folder with the guest, and controls its links"},
    {kSharedRootfs, "shared-rootfs", "the host supplies each container's root"},
};

}  // namespace

std::span<const OpeningName> openings() { return kOpenings; }

std::string_view name_of(Opening opening) {
  return std::ranges::find(kOpenings, opening, &OpeningName::opening)->name;
}

std::set<Opening> openings_named(std::string_view names) {
  std::set<Opening> named;
  for (const std::string& item : split_at(names, ',')) {
    const size_t start = std::min(item.find_first_not_of(' '), item.size());
    const std::string name = item.substr(start, item.find_last_not_of(' ') + 1 - start);
    const auto* found = std::ranges::find(kOpenings, name, &OpeningName::name);
    if (found == std::end(kOpenings)) {
      std::string known;
      for (const OpeningName& each : kOpenings)
        known.append(known.empty() ? "" : ", ").append(each.name);
      throw BadInput("usage", "--allow does not know " + quote_start(name) + "; it takes " + known);
    }
    named.insert(found->opening);
  }
  return named;
}

}  // namespace verbatim::policy::guard
