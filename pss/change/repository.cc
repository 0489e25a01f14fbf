#include "pss/change/repository.h"

#include <fmt/core.h>

#include <cctype>
#include <cstdlib>
#include <filesystem>

#include "base/digest.h"
#include "base/escape.h"
#include "base/file.h"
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

// For each hunk of a patch, the lines with that sign. They are sorted, since Git may slide a hunk.
std::vector<Words> hunks_of(std::string_view patch, char sign) {
  std::vector<Words> hunks;
  for (const std::string& line : words_of(patch, "\n")) {
    if (line.starts_with("@@")) hunks.emplace_back();
    if (!hunks.empty() && line.starts_with(sign)) hunks.back().push_back(line.substr(1));
  }
  for (Words& hunk : hunks) std::ranges::sort(hunk);
  return hunks;
}

// Other processes can read a command's words.
std::string without_password(std::string url) {
  if (!url.starts_with("https://") && !url.starts_with("http://")) return url;
  const size_t host = url.find("//") + 2;
  const size_t at = url.substr(0, url.find('/', host)).rfind('@');
  return at == url.npos ? url : url.erase(host, at + 1 - host);
}

}  // namespace

std::string PullRequest::short_body() const {
  constexpr size_t kMaxSize = 60'000;
  if (body.size() <= kMaxSize) return body;
  const size_t end = body.rfind('\n', kMaxSize) + 1;  // npos wraps to 0.
  return body.substr(0, end) + "\nThe rest is in the commit's message.\n";
}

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

std::optional<std::string> Repository::merged_tip_of(const std::string& branch) const {
  const std::string tip = line_from(git({"for-each-ref", "--format=%(objectname)",
                                         "--merged=" + base_commit_, "refs/heads/" + branch}));
  return tip.empty() ? std::nullopt : std::optional(tip.substr(0, 8));
}

// By content, since a merge may have been squashed, and a revert may be written by hand.
std::optional<std::string> Repository::last_revert_of(
    const std::vector<FileChange>& changes) const {
  constexpr size_t kMaxSearched = 4096;  // A file of JSON may be one line.
  const auto& [path, bytes] = changes.at(0);
  const auto with_patch = [](Words words, const Words& rest) {
    append(words, Words{"--patch", "--unified=0", "--inter-hunk-context=0", "--text", "--no-color",
                        "--no-ext-diff", "--no-textconv"});
    append(words, rest);
    return words;
  };
  write_file(scratch_path("before"), committed_bytes(path));
  write_file(scratch_path("after"), bytes);
  const std::vector<Words> added =
      hunks_of(git(with_patch({"-c", "core.autocrlf=false", "diff", "--no-index"},
                              {scratch_path("before"), scratch_path("after")}))
                   .run()
                   .out,
               '+');
  if (added.empty() || added[0].empty()) return std::nullopt;
  const std::string log =
      git(with_patch({"--literal-pathspecs", "log"},
                     {"--full-history", "--no-show-signature", "--no-follow", "--format=%x00%H",
                      "-S" + added[0].back().substr(0, kMaxSearched), base_commit_, "--", path}))
          .output();
  for (const std::string& commit : words_of(log, {"\0", 1})) {
    if (std::ranges::count(hunks_of(commit, '-'), added[0]) > 0) return commit.substr(0, 8);
  }
  return std::nullopt;
}

void Repository::commit(const std::vector<FileChange>& changes, const PullRequest& request) const {
  git({"read-tree", base_commit_}).output();
  std::string entries;
  for (const auto& [path, bytes] : changes) {
    const std::string blob = line_from(git({"hash-object", "-w", "--stdin"}, bytes));
    entries += fmt::format("{} {}\t{}", modes_.at(path), blob, path) + '\0';
  }
  git({"update-index", "-z", "--index-info"}, entries).output();
  Words arguments = {"commit-tree", line_from(git({"write-tree"})), "-p", base_commit_};
  // Unlike `git commit`, commit-tree ignores this setting.
  if (git({"config", "--type=bool", "commit.gpgSign"}).run().out == "true\n") {
    arguments.emplace_back("-S");
  }
  const std::string commit = line_from(git(arguments, request.title + "\n\n" + request.body));
  // The empty old value makes it fail if the branch exists.
  git({"update-ref", "refs/heads/" + request.branch, commit, ""}).output();
}

// Left to itself, gh prefers a remote named upstream. With only origin it needs no telling, and it
// then also understands SSH's aliases for hosts.
Words Repository::gh_options_for(const std::string& remote) const {
  if (remote == "origin" && line_from(git({"remote"})) == remote) return {};
  return {"--repo=" + without_password(line_from(git({"ls-remote", "--get-url", "--", remote})))};
}

std::string Repository::open(const PullRequest& request, const std::string& remote) const {
  Words options = gh_options_for(remote);
  options.push_back("--head=" + request.branch);
  Words list = {"gh", "pr", "list", "--state=all", "--json=url,state"};
  append(list, options);
  const Json known = Json::parse(Program{.words = list, .folder = root_}.output());
  const std::vector<Field> earlier = Field(known).items();
  if (!earlier.empty() && earlier[0]["state"].text() == "MERGED") {
    throw CannotDecide("already_merged",
                       printable(earlier[0]["url"].text()) +
                           " was merged, but this clone has neither the change nor its revert; "
                           "pull the base, with its whole history");
  }
  if (!earlier.empty()) return earlier[0]["url"].text();
  git({"push", "--", remote, fmt::format("refs/heads/{0}:refs/heads/{0}", request.branch)})
      .output();
  Words words = {"gh", "pr", "create", "--title=" + request.title, "--body-file=-"};
  append(words, options);
  if (!base_branch_.empty()) words.push_back("--base=" + base_branch_);
  if (request.is_draft) words.emplace_back("--draft");
  return line_from({.words = words, .input = request.short_body(), .folder = root_});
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
