#include "pss/change/workspace.h"

#include <fmt/core.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/text.h"

namespace verbatim::pss {
namespace {

bool is_under(const std::string& path, const std::string& folder) {
  return folder.empty() || path == folder || path.starts_with(folder + "/");
}

// Its MAC covers the plain values too, so the file could no longer be decrypted.
void require_no_sops(std::string_view bytes) {
  for (const manifest::NodePointer& document : manifest::read_documents(decode_text_file(bytes))) {
    const manifest::NodePointer sops = document->find("sops");
    if (sops && sops->find("mac")) {
      throw BadInput("not_editable", "SOPS has sealed this file; edit it through sops");
    }
  }
}

WorkspaceOptions with_normal_paths(WorkspaceOptions options) {
  std::ranges::transform(options.paths, options.paths.begin(), normal_path);
  return options;
}

}  // namespace

Workspace::Workspace(WorkspaceOptions options,
                     const std::function<void(size_t, size_t)>& on_progress)
    : options_(with_normal_paths(std::move(options))),
      repository_(options_.folder, options_.base),
      sources_(find_sources(repository_, options_.paths)) {
  for (const std::string& release : options_.helm_releases) {
    Source source = helm_release(release, repository_);
    // Its values are YAML, but no manifests.
    std::erase_if(sources_, [&](const Source& other) {
      return other.kind == Source::Kind::kManifest && is_among(other.path, source.files);
    });
    sources_.push_back(std::move(source));
  }
  size_t done = 0;
  for (const Source& source : sources_) {
    on_progress(done++, sources_.size());
    if (!is_chosen(source)) continue;
    try {
      for (const Rendered& object : rendering_of(source)) {
        if (object.problem.empty()) {
          objects_.push_back({&source, &object});
        } else {
          problems_.push_back({&source, printable(source.place()) + ": " + object.problem});
        }
      }
    } catch (const Error& error) {
      if (source.kind == Source::Kind::kManifest && error.reason() == "not_kubernetes") continue;
      problems_.push_back({&source, printable(source.place()) + ": " + error.what()});
    }
  }
}

bool Workspace::is_chosen(const Source& source) const {
  return options_.paths.empty() || source.kind == Source::Kind::kHelmRelease ||
         std::ranges::any_of(options_.paths,
                             [&](const std::string& path) { return is_under(source.path, path); });
}

const Rendering& Workspace::rendering_of(const Source& source) const {
  const auto found = renderings_.find(&source);
  if (found != renderings_.end()) return found->second;
  return renderings_.emplace(&source, source.render(repository_)).first->second;
}

std::vector<Workspace::Match> Workspace::preferred(const std::vector<Match>& matches) const {
  std::vector<Match> named;
  std::ranges::copy_if(matches, std::back_inserter(named), [&](const Match& match) {
    return is_among(match.source->path, options_.paths);
  });
  return named.empty() ? matches : named;
}

Workspace::Match Workspace::only(const std::vector<Match>& candidates) const {
  const std::vector<Match> matches = preferred(candidates);
  if (matches.size() == 1) return matches[0];
  if (matches.empty()) {
    const std::string more = problems_.empty()
                                 ? "; a Helm release needs --helm, and a file that its folder's "
                                   "kustomization leaves out needs --path FILE"
                                 : fmt::format(", but {} could not be read, the first being {}",
                                               problems_.size(), problems_[0].text);
    throw BadInput("no_source", fmt::format("no committed source {}makes it{}",
                                            options_.paths.empty() ? "" : "under --path ", more));
  }
  Words places;
  for (const Match& match : matches) places.push_back(quote(match.source->place()));
  throw BadInput("several_sources",
                 "it is made by " + joined(places) + "; choose with --path the one that you apply");
}

void Workspace::require_editable(const std::string& file) const {
  require_no_sops(read_file(repository_.copy_of(file)));
  for (const Source& source : sources_) {
    if (!is_among(file, source.files)) continue;
    within(source.place(), [&] {
      rendering_of(source);
      if (source.kind == Source::Kind::kHelmRelease) find_random_objects(source);
    });
  }
}

void Workspace::find_random_objects(const Source& release) const {
  if (random_objects_.contains(&release)) return;
  const Rendering& first = rendering_of(release);
  const Rendering second = release.render(repository_);
  std::set<const Rendered*> random;
  for (size_t i = 0; i < first.size(); ++i) {
    const bool is_same_object = i < second.size() && first[i].id == second[i].id;
    if (is_same_object && first[i].body.dump() == second[i].body.dump()) continue;
    if (!is_same_object || first[i].is_workload || !first[i].partial_pods.empty()) {
      throw BadInput("not_editable",
                     printable(first[i].id.full_name()) +
                         " differs each time that Helm renders it, so an edit cannot "
                         "be checked; set the value that the chart makes at random");
    }
    random.insert(&first[i]);
  }
  random_objects_[&release] = std::move(random);
}

std::vector<Workspace::Difference> Workspace::effect_of(
    const std::vector<FileChange>& changes) const {
  std::map<std::string, std::string> originals;
  for (const FileChange& change : changes) {
    require_editable(change.path);
    originals[change.path] = read_file(repository_.copy_of(change.path));
  }
  const auto restore = [&] {
    for (const auto& [file, bytes] : originals) write_file(repository_.copy_of(file), bytes);
  };
  const auto is_changed = [&](const std::string& file) { return originals.contains(file); };
  std::vector<Difference> differences;
  try {
    for (const auto& [file, bytes] : changes) write_file(repository_.copy_of(file), bytes);
    for (const Source& source : sources_) {
      if (std::ranges::none_of(source.files, is_changed)) continue;
      within(source.place(), [&] { add_differences(source, differences); });
    }
  } catch (const Error&) {
    restore();
    throw;
  }
  restore();
  return differences;
}

void Workspace::add_differences(const Source& source, std::vector<Difference>& differences) const {
  const Rendering& before = renderings_.at(&source);
  Rendering after = source.render(repository_);
  if (!std::ranges::equal(before, after, {}, &Rendered::id, &Rendered::id)) {
    throw BadInput("side_effect", "the edit would change which objects are made");
  }
  for (size_t i = 0; i < before.size(); ++i) {
    if (before[i].body.dump() == after[i].body.dump() ||
        random_objects_[&source].contains(&before[i]))
      continue;
    differences.push_back({&source, &before[i], std::move(after[i].body)});
  }
}

Result Workspace::propose(const std::vector<FileChange>& changes, PullRequest request) const {
  // The branch and the pull request of the first time are used up.
  if (const std::optional<std::string> revert = repository_.last_revert_of(changes)) {
    request.branch += "-after-" + *revert;
  }
  while (const std::optional<std::string> tip = repository_.merged_tip_of(request.branch)) {
    request.branch += "-after-" + *tip;
  }
  Result result{.status = "proposed", .file = changes.at(0).path, .request = request};
  if (const std::optional<PullRequest> earlier = repository_.find_branch(request.branch)) {
    result.status = "already_proposed";
    result.request.body = earlier->body;
  } else if (options_.is_dry_run) {
    result.status = "would_propose";
  } else {
    repository_.commit(changes, request);
  }
  try {
    if (options_.opens_pull_requests)
      result.url = repository_.open(result.request, options_.remote);
  } catch (const Error& error) {
    result.open_error = error.what();
  }
  return result;
}

std::string code_block(const Words& lines) {
  std::string block = "\n";
  for (const std::string& line : lines) block += "    " + printable(line) + "\n";
  return block + "\n";
}

}  // namespace verbatim::pss
