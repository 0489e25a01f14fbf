#include "vm-images/plan.h"

#include <algorithm>

#include "agent-shim/layout.h"
#include "base/error.h"
#include "base/escape.h"

namespace verbatim::image {
namespace {

[[noreturn]] void refuse_in_the_way(const std::string& path) {
  throw BadInput("image_path_taken", printable(path) + " is in the way of the shim's files");
}

void add_folder(const Root& root, const std::string& path, Changes& changes) {
  if (const File* file = root.find(path)) {
    if (file->kind != File::Kind::kFolder) refuse_in_the_way(path);
  } else if (std::ranges::count(changes.folders, path) == 0) {
    add_folder(root, folder_of(path), changes);
    changes.folders.push_back(path);
  }
}

// Where a new file of this name goes.
std::string make_room(const Root& root, const std::string& name, Changes& changes) {
  const std::optional<std::string> path = root.resolve(name);
  if (!path || root.find(*path) != nullptr) refuse_in_the_way(name);
  add_folder(root, folder_of(*path), changes);
  return *path;
}

}  // namespace

void require_stock(const Root& root, const Survey& survey, bool insecure_no_tee) {
  if (!survey.placements.empty() || !survey.other_shims.empty()) {
    const std::string& path =
        survey.placements.empty() ? survey.other_shims.begin()->first : survey.placements[0].path;
    throw BadInput("image_has_shim", "it already has a shim, at " + printable(path) +
                                         "; start from the image that it was made from");
  }
  if (survey.bare_agents.empty()) {
    throw BadInput("image_without_agent",
                   "it has no kata-agent; for runtime-rs, give the base image, not an extension");
  }
  if (!survey.side_doors.empty()) refuse_in_the_way(survey.side_doors[0]);
  if (survey.insecure_no_tee && !insecure_no_tee) {
    throw BadInput("image_insecure", std::string("it has ") + shim::kInsecureNoTee +
                                         ", but --insecure-no-tee is not given");
  }
  for (const std::string& agent : survey.bare_agents) {
    if (!root.find(agent)->has_hard_links) continue;
    throw BadInput(
        "agent_hard_linked",
        printable(agent) + " has another name, by a hard link; make that a symbolic one");
  }
}

Changes plan_changes(const Root& root, const std::vector<Placement>& agents, std::string shim,
                     bool insecure_no_tee) {
  Changes changes{.shim = std::move(shim)};
  for (const Placement& agent : agents) {
    const std::string moved = shim::kAgentTree + agent.path;
    changes.moves.push_back({agent.path, make_room(root, moved, changes)});
    changes.files.push_back(
        {make_room(root, moved + shim::kDigestSuffix, changes), agent.agent_sha256 + "\n"});
    changes.files.push_back(
        {make_room(root, moved + kVersionSuffix, changes), agent.agent_version + "\n"});
  }
  if (insecure_no_tee && !root.resolve_file(shim::kInsecureNoTee)) {
    changes.files.push_back({make_room(root, shim::kInsecureNoTee, changes), ""});
  }
  return changes;
}

}  // namespace verbatim::image
