#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "pss/change/source.h"

namespace verbatim::pss {

struct WorkspaceOptions {
  std::string folder;
  std::optional<std::string> base;
  Words helm_releases;
  Words paths;  // Where to look for objects; everywhere if empty.
  bool is_dry_run = false;
  bool opens_pull_requests = false;
  std::string remote = "origin";
};

// What became of one workload or namespace. The texts are safe on a terminal.
struct Result {
  std::string status;
  std::string why;
  std::string file;     // That a proposal changes; not escaped.
  PullRequest request;  // For an issue or a recommendation, one without a branch.
  std::string url;
  std::string open_error;  // Why its pull request could not be opened.
  bool invalidates_initdata = false;
};

// A repository with all its sources rendered.
class Workspace {
 public:
  struct Match {
    const Source* source;
    const Rendered* object;
  };
  struct Problem {
    const Source* source;
    std::string text;  // Safe on a terminal.
  };
  struct Difference {
    const Source* source;
    const Rendered* before;
    Json after;
  };

  // Throws BadInput.
  Workspace(WorkspaceOptions options, const std::function<void(size_t, size_t)>& on_progress);

  const Repository& repository() const { return repository_; }

  const std::vector<Source>& sources() const { return sources_; }
  // Every object under the chosen paths.
  const std::vector<Match>& objects() const { return objects_; }
  // Each source there that could not be rendered, or object that could not be read, and why.
  const std::vector<Problem>& problems() const { return problems_; }

  // Those whose source is itself one of the chosen paths, and not just below one; or else all.
  std::vector<Match> preferred(const std::vector<Match>& matches) const;
  // Throws BadInput unless just one is preferred: no_source or several_sources.
  Match only(const std::vector<Match>& candidates) const;

  // Throws Error if SOPS has sealed the file, or if something that is made from it, under any path,
  // cannot be rendered, or has pods that differ each time.
  void require_editable(const std::string& file) const;
  // What `changes` do to all that is made from their files. Throws Error if that can then not be
  // rendered, or if objects come or go.
  std::vector<Difference> effect_of(const std::vector<FileChange>& changes) const;

  // "proposed", "already_proposed" or "would_propose".
  Result propose(const std::vector<FileChange>& changes, PullRequest request) const;

 private:
  bool is_chosen(const Source& source) const;
  const Rendering& rendering_of(const Source& source) const;
  void find_random_objects(const Source& release) const;
  void add_differences(const Source& source, std::vector<Difference>& differences) const;

  WorkspaceOptions options_;
  Repository repository_;
  std::vector<Source> sources_;
  mutable std::map<const Source*, Rendering> renderings_;
  // For each Helm release, the objects that differ each time, such as one with a new certificate.
  mutable std::map<const Source*, std::set<const Rendered*>> random_objects_;
  std::vector<Match> objects_;
  std::vector<Problem> problems_;
};

// `lines` as a code block of Markdown, in which nothing is markup, a link or a mention.
std::string code_block(const Words& lines);

}  // namespace verbatim::pss
