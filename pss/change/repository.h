#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/process.h"
#include "pss/words.h"

namespace verbatim::pss {

// New contents for one file of a repository.
struct FileChange {
  std::string path;
  std::string bytes;
};

struct PullRequest {
  std::string branch;
  std::string title;
  std::string body;
  bool is_draft = false;

  // The body, cut to what GitHub takes.
  std::string short_body() const;
};

// One commit of a Git repository, and a scratch copy of its files. The user's work tree, index and
// existing branches are never written. Failures of git and gh are CannotDecide.
class Repository {
 public:
  // `base` is a branch, by default the current one. Throws BadInput.
  Repository(const std::string& folder, const std::optional<std::string>& base);
  Repository(const Repository&) = delete;
  Repository& operator=(const Repository&) = delete;

  // The regular files, from the repository's root.
  Words files() const;
  bool has_file(const std::string& path) const { return modes_.contains(path); }
  // `path` with the committed symbolic links in it followed.
  std::string without_links(const std::string& path) const;
  // As Git stores it.
  std::string committed_bytes(const std::string& path) const;

  // In the scratch copy, and beside it.
  std::string copy_of(const std::string& path) const { return scratch_path("tree/" + path); }
  std::string scratch_path(const std::string& name) const { return scratch_.path() + "/" + name; }

  std::string git_folder() const;
  const std::string& base_branch() const { return base_branch_; }

  // The title and body of a branch's last commit, if there is such a branch.
  std::optional<PullRequest> find_branch(const std::string& branch) const;
  // The newest commit, abbreviated, that took out just the first lines that `changes` put in.
  std::optional<std::string> last_revert_of(const std::vector<FileChange>& changes) const;
  // The last commit of a branch, abbreviated, if the base has it.
  std::optional<std::string> merged_tip_of(const std::string& branch) const;
  // A new branch with one commit, whose message is the title and the body.
  void commit(const std::vector<FileChange>& changes, const PullRequest& request) const;
  // Pushes the branch and opens its pull request, unless it has one. Returns the URL.
  std::string open(const PullRequest& request, const std::string& remote) const;

 private:
  Program git(const Words& arguments, std::string input = "") const;
  Words gh_options_for(const std::string& remote) const;

  ScratchFolder scratch_;
  std::string root_;
  std::string base_branch_;  // Empty for a detached HEAD.
  std::string base_commit_;
  std::map<std::string, std::string> modes_;
  Words links_;
};

// "pss/STEP/NAME-1a2b3c4d". The same `purpose` gives the same name, so a second run finds it.
std::string branch_name(std::string_view step, std::string name, std::string_view purpose);

}  // namespace verbatim::pss
