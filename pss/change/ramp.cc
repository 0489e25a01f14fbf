#include "pss/change/ramp.h"

#include <fmt/core.h>

#include <set>

#include "base/escape.h"
#include "base/file.h"
#include "manifest/edit.h"
#include "manifest/object.h"

namespace verbatim::pss {
namespace {

using manifest::Edit;
using Match = Workspace::Match;

std::string label_of(std::string_view stage, std::string_view suffix = "") {
  return fmt::format("{}{}{}", kLabelPrefix, stage, suffix);
}

bool has_stage(const Field& labels, std::string_view stage, Standard standard) {
  return labels[label_of(stage)].text() == standard.level_name() &&
         labels[label_of(stage, "-version")].text() == standard.version_name();
}

void require_no_weakening(const Field& labels, const Ramp& ramp) {
  const std::string version = labels[label_of(ramp.stage, "-version")].text();
  if (!relaxes(ramp.standard, labels[label_of(ramp.stage)].text(), version, ramp.latest_version)) {
    return;
  }
  std::string why =
      fmt::format("its {} labels are stricter or newer than {}", ramp.stage, ramp.standard.name());
  if (!version.starts_with('v')) why += "; they have no pin, so they follow the server's version";
  throw BadInput("weaker", why);
}

Match locate(const std::string& name, const Workspace& workspace) {
  std::vector<Match> matches;
  for (const Match& match : workspace.objects()) {
    if (match.object->id.kind == "Namespace" && match.object->id.name == name) {
      matches.push_back(match);
    }
  }
  const Match match = workspace.only(matches);
  if (match.source->kind == Source::Kind::kHelmRelease) {
    throw BadInput("not_editable", "a chart makes this Namespace; move it to a plain manifest");
  }
  return match;
}

std::vector<Edit> edits_of(const Ramp& ramp) {
  std::vector<Edit> edits = {
      {{"metadata", "labels", label_of(ramp.stage)}, ramp.standard.level_name()},
      {{"metadata", "labels", label_of(ramp.stage, "-version")}, ramp.standard.version_name()}};
  if (!ramp.approver.empty()) {
    edits.push_back({{"metadata", "annotations", std::string(kApprovedBy)}, ramp.approver});
  }
  return edits;
}

void require_only_effect(const FileChange& change, Match match, const std::vector<Edit>& edits,
                         const Workspace& workspace) {
  Json expected = match.object->body;
  for (const auto& [path, value] : edits) expected = manifest::with_value(expected, path, value);
  const std::vector<Workspace::Difference> effect = workspace.effect_of({change});
  if (effect.size() != 1 || effect[0].before != match.object ||
      effect[0].after.dump() != expected.dump()) {
    throw BadInput("side_effect", "rendered again, the labels do not reach just this namespace");
  }
}

FileChange find_change(Match match, const std::vector<Edit>& edits, const Workspace& workspace) {
  // Kustomize's `namespace` renames a Namespace.
  const bool may_be_renamed = match.source->kind == Source::Kind::kKustomization;
  Words refusals;
  for (const std::string& file : match.source->files) {
    const manifest::Manifest objects = manifest::read_manifest(
        read_file(workspace.repository().copy_of(file)), [](const BadInput&) {});
    for (const auto& [kind, node] : objects.other_objects) {
      if (kind != "Namespace") continue;
      const Json object = manifest::to_json(*node);
      if (!may_be_renamed && object.dump() != match.object->body.dump()) continue;
      std::vector<Edit> placed = edits;
      for (Edit& edit : placed) edit.path = path_to(objects.documents, *node) + edit.path;
      try {
        FileChange change{file, with_edits(workspace.repository().committed_bytes(file), placed)};
        require_only_effect(change, match, edits, workspace);
        return change;
      } catch (const Error& error) {
        refusals.push_back(printable(file) + ": " + error.what());
      }
    }
  }
  throw BadInput("not_editable", refusals.empty() ? "no resource holds it" : refusals.back());
}

PullRequest request_for(const Ramp& ramp, const std::string& name, const Evidence& evidence,
                        const std::string& base) {
  const std::string standard = ramp.standard.name();
  const std::string purpose = joined(Words{base, name, standard, ramp.approver}, "\n");
  PullRequest request{.branch = branch_name(ramp.stage, name, purpose),
                      .title = fmt::format("Set {} to {} in {}", ramp.stage, standard, name)};
  request.body = "The version is pinned, so an upgrade of the cluster changes no verdict.\n\n";
  if (ramp.stage == "enforce") {
    request.body += "After this, the API server refuses violating pods. Evidence:\n" +
                    code_block(evidence.facts) + "Approved by:\n" + code_block({ramp.approver});
  } else {
    request.body += ramp.stage == "warn"
                        ? "Nothing is refused: clients get a warning for each violating write.\n\n"
                        : "Nothing is refused: the audit log records each violating write. Seven "
                          "days without one are needed for enforce.\n\n";
  }
  request.body += "Run-Id: " + ramp.run_id + "\n";
  return request;
}

}  // namespace

Result Ramp::run(const std::string& namespace_name, const Workspace& workspace) const {
  FileChange change;
  Evidence evidence;
  try {
    require_namespace_name(namespace_name);
    const Match match = locate(namespace_name, workspace);
    const Field labels = Field(match.object->body)["metadata"]["labels"];
    if (has_stage(labels, stage, standard)) return {"set_in_git"};
    require_no_weakening(labels, *this);
    for (const auto* earlier = kStages; *earlier != stage; ++earlier) {
      if (has_stage(labels, *earlier, standard)) continue;
      return {"blocked", fmt::format("{} at {} must be merged first", *earlier, standard.name())};
    }
    if (stage == "enforce") evidence = evidence_of(namespace_name);
    Words obstacles = evidence.violations;
    append(obstacles, evidence.gaps);
    if (!obstacles.empty()) {
      return {evidence.violations.empty() ? "unknown" : "blocked", joined(obstacles, "; ")};
    }
    change = find_change(match, edits_of(*this), workspace);
  } catch (const Error& error) {
    return {"refused", error.what()};
  }
  return workspace.propose(
      {change}, request_for(*this, namespace_name, evidence, workspace.repository().base_branch()));
}

Words namespaces_in(const Workspace& workspace) {
  std::set<std::string> names;
  for (const Match& match : workspace.objects()) {
    if (match.object->id.kind == "Namespace") names.insert(match.object->id.name);
  }
  return {names.begin(), names.end()};
}

}  // namespace verbatim::pss
