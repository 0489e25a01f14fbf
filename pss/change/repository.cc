#include "pss/change/repository.h"

#include <fmt/core.h>

#include <cctype>
#include <cstdlib>
#include <filesystem>

#include "base/digest.h"
#include "base/escape.h"
#include "base/hex.h"
#include "pss/field.h"

namespace verbatim::pss {
namespace {

namespace fs = std::filesystem;

std::string without_newline(std::string text) {
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

std::string line_from(const Program& program) { return without_newline(program.output()); }

}  // namespace

Repository::Repository(const std::string& folder, const std::optional<std::string>& base)
    : root_(folder) {
  if (folder.empty()) throw BadInput("usage", "the repository's name is empty");
  try {
    root_ = line_from(git({"rev-parse", "--show-toplevel"}));
    base_branch_ = base ? *base : line_from(git({"branch", "--show-current"}));
    const std::string revision = base ? "refs/heads/" + *base : "HEAD";
    base_commit_ = line_from(git({"rev-parse", "--verify", revision + "^{commit}"}));
  } catch (const CannotDecide& error) {
    throw BadInput("no_repository", fmt::format("{}: no Git commit to start from: {}",
                                                printable(folder), error.what()));
  }
  const std::string listing = git({"ls-tree", "-r", "-z", base_commit_}).output();
  for (const std::string& entry : words_of(listing, {"\0", 1})) {
    const std::string path = entry.substr(entry.find('\t') + 1);
    if (entry.starts_with("100")) modes_[path] = entry.substr(0, 6);
    if (entry.starts_with("120")) links_.push_back(path);
  }
  git({"read-tree", base_commit_}).output();
  // Links become plain files, so that nothing in the copy leads out of it.
  git({"-c", "core.symlinks=false", "checkout-index", "--all", "--prefix=" + copy_of("")}).output();
}

Program Repository::git(const Words& arguments, std::string input) const {
  Words words = {"git", "-C", root_};
  append(words, arguments);
  return {words, std::move(input),
          environment_with({"GIT_INDEX_FILE=" + scratch_path("index"), "GIT_LFS_SKIP_SMUDGE=1"})};
}

Words Repository::files() const {
  Words paths;
  for (const auto& [path, mode] : modes_) paths.push_back(path);
  return paths;
}

std::string Repository::without_links(const std::string& path) const {
  constexpr int kMaxLinks = 40;  // They can form a cycle.
  std::string real = path;
  for (int followed = 0; followed < kMaxLinks; ++followed) {
    const auto link = std::ranges::find_if(
        links_, [&](const std::string& one) { return (real + "/").starts_with(one + "/"); });
    if (link == links_.end()) break;
    const std::string target = committed_bytes(*link) + real.substr(link->size());
    real = (fs::path(*link).parent_path() / target).lexically_normal();
  }
  return real;
}

std::string Repository::committed_bytes(const std::string& path) const {
  return git({"cat-file", "blob", base_commit_ + ":" + path}).output();
}

std::string Repository::git_folder() const {
  return line_from(git({"rev-parse", "--absolute-git-dir"}));
}

std::optional<PullRequest> Repository::find_branch(const std::string& branch) const {
  const std::string message =
      git({"for-each-ref", "--format=%(contents)", "refs/heads/" + branch}).output();
  if (message.empty()) return std::nullopt;
  const size_t end = message.find('\n');
  return PullRequest{branch, message.substr(0, end),
                     without_newline(message.substr(std::min(end + 2, message.size())))};
}

void Repository::commit(const FileChange& change, const PullRequest& request) const {
  const std::string blob = line_from(git({"hash-object", "-w", "--stdin"}, change.bytes));
  git({"read-tree", base_commit_}).output();
  git({"update-index", "--cacheinfo", modes_.at(change.path), blob, change.path}).output();
  Words arguments = {"commit-tree", line_from(git({"write-tree"})), "-p", base_commit_};
  // Unlike `git commit`, commit-tree ignores this setting.
  if (git({"config", "--type=bool", "commit.gpgSign"}).run().out == "true\n") {
    arguments.emplace_back("-S");
  }
  const std::string commit = line_from(git(arguments, request.title + "\n\n" + request.body));
  // The empty old value makes it fail if the branch exists.
  git({"update-ref", "refs/heads/" + request.branch, commit, ""}).output();
}

std::string Repository::open(const PullRequest& request, const std::string& remote) const {
  const std::string head = "--head=" + request.branch;
  const Json known = Json::parse(
      Program{.words = {"gh", "pr", "list", head, "--state=all", "--json=url"}, .folder = root_}
          .output());
  const std::vector<Field> earlier = Field(known).items();
  if (!earlier.empty()) return earlier[0]["url"].text();
  git({"push", "--", remote, fmt::format("refs/heads/{0}:refs/heads/{0}", request.branch)})
      .output();
  Words words = {"gh", "pr", "create", head, "--title=" + request.title, "--body-file=-"};
  if (!base_branch_.empty()) words.push_back("--base=" + base_branch_);
  if (request.is_draft) words.emplace_back("--draft");
  return line_from({.words = words, .input = request.body, .folder = root_});
}

std::string branch_name(std::string_view step, std::string name, std::string_view purpose) {
  constexpr size_t kMaxNameSize = 100;
  std::ranges::transform(name, name.begin(), [](unsigned char character) {
    return static_cast<char>(std::isalnum(character) != 0 ? std::tolower(character) : '-');
  });
  return fmt::format("pss/{}/{}-{}", step, name.substr(0, kMaxNameSize),
                     to_hex(digest(HashAlgorithm::kSha256, purpose).substr(0, 4)));
}

}  // namespace verbatim::pss
