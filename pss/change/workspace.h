#pragma once

#include <functional>
#include <optional>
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
    const Rendered* before;
    Json after;
  };

  // Throws BadInput.
  Workspace(WorkspaceOptions options, const std::function<void(size_t, size_t)>& on_progress);

  const Repository& repository() const { return repository_; }

  // Every object under the chosen paths.
  const std::vector<Match>& objects() const { return objects_; }
  // Each source there that could not be rendered, and why.
  const std::vector<Problem>& problems() const { return problems_; }

  // Throws BadInput unless there is just one: no_source or several_sources.
  Match only(const std::vector<Match>& matches) const;

  // What `change` does to all that is rendered from its file, under any path. Throws Error if one
  // of those sources cannot be rendered, if objects come or go, or if SOPS has sealed the file.
  std::vector<Difference> effect_of(const FileChange& change) const;

  // "proposed", "already_proposed" or "would_propose".
  Result propose(const FileChange& change, const PullRequest& request) const;

 private:
  bool is_chosen(const Source& source) const;
  const Rendering& rendering_of(const Source& source) const;

  WorkspaceOptions options_;
  Repository repository_;
  std::vector<Source> sources_;
  mutable std::map<const Source*, Rendering> renderings_;
  std::vector<Match> objects_;
  std::vector<Problem> problems_;
};

// `lines` as a code block of Markdown, in which nothing is markup, a link or a mention.
std::string code_block(const Words& lines);

}  // namespace verbatim::pss
