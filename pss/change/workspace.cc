#include "pss/change/workspace.h"

#include <fmt/core.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/text.h"

namespace verbatim::pss {
namespace {

std::string place_of(const Source& source) { return source.path.empty() ? "." : source.path; }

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

}  // namespace

Workspace::Workspace(WorkspaceOptions options,
                     const std::function<void(size_t, size_t)>& on_progress)
    : options_(std::move(options)),
      repository_(options_.folder, options_.base),
      sources_(find_sources(repository_)) {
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
      for (const Rendered& object : rendering_of(source)) objects_.push_back({&source, &object});
    } catch (const Error& error) {
      if (source.kind == Source::Kind::kManifest && error.reason() == "not_kubernetes") continue;
      problems_.push_back({&source, printable(place_of(source)) + ": " + error.what()});
    }
  }
}

bool Workspace::is_chosen(const Source& source) const {
  return options_.paths.empty() || source.kind == Source::Kind::kHelmRelease ||
         std::ranges::any_of(options_.paths, [&](const std::string& path) {
           return is_under(source.path, normal_path(path));
         });
}

const Rendering& Workspace::rendering_of(const Source& source) const {
  const auto found = renderings_.find(&source);
  if (found != renderings_.end()) return found->second;
  return renderings_.emplace(&source, source.render(repository_)).first->second;
}

Workspace::Match Workspace::only(const std::vector<Match>& matches) const {
  if (matches.size() == 1) return matches[0];
  if (matches.empty()) {
    const std::string more = problems_.empty()
                                 ? "; a Helm release needs --helm"
                                 : fmt::format(", but {} could not be read, the first being {}",
                                               problems_.size(), problems_[0].text);
    throw BadInput("no_source", "no committed source makes it" + more);
  }
  Words places;
  for (const Match& match : matches) places.push_back(quote(place_of(*match.source)));
  throw BadInput("several_sources", "it is made by " + joined(places) + "; choose with --path");
}

std::vector<Workspace::Difference> Workspace::effect_of(const FileChange& change) const {
  require_no_sops(change.bytes);
  const std::string copy = repository_.copy_of(change.path);
  const std::string original = read_file(copy);
  std::vector<Difference> differences;
  for (const Source& source : sources_) {
    if (!is_among(change.path, source.files)) continue;
    within(place_of(source), [&] {
      const Rendering& before = rendering_of(source);
      write_file(copy, change.bytes);
      Rendering after;
      try {
        after = source.render(repository_);
      } catch (const Error&) {
        write_file(copy, original);
        throw;
      }
      write_file(copy, original);
      if (!std::ranges::equal(before, after, {}, &Rendered::id, &Rendered::id)) {
        throw BadInput("side_effect", "the edit would change which objects are made");
      }
      for (size_t i = 0; i < before.size(); ++i) {
        if (before[i].body.dump() == after[i].body.dump()) continue;
        differences.push_back({&before[i], std::move(after[i].body)});
      }
    });
  }
  return differences;
}

Result Workspace::propose(const FileChange& change, const PullRequest& request) const {
  Result result{.status = "proposed", .file = change.path, .request = request};
  if (const std::optional<PullRequest> earlier = repository_.find_branch(request.branch)) {
    result.status = "already_proposed";
    result.request.body = earlier->body;
  } else if (options_.is_dry_run) {
    result.status = "would_propose";
  } else {
    repository_.commit(change, request);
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
