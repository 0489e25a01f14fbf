#include "gate/repository.h"

#include <fmt/core.h>
#include <pwd.h>

#include <algorithm>
#include <charconv>
#include <ctime>
#include <filesystem>

#include "base/byte_reader.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/hex.h"
#include "gate/records.h"
#include "policy/values.h"

namespace verbatim::gate {
namespace {

using policy::split_at;

constexpr size_t kMaxCommitSize = 4096;
constexpr size_t kMaxTreeSize = size_t{128} << 10;  // For the largest release.
constexpr std::string_view kPlainFile = "100644 ";

// The only GIT_* variables that git gets to see, by how they start.
constexpr std::string_view kForRemotes[] = {"GIT_SSH", "GIT_SSL_",
                                            "GIT_ASKPASS=", "GIT_TERMINAL_PROMPT="};
constexpr std::string_view kForHooks[] = {
    "GIT_OBJECT_DIRECTORY=", "GIT_ALTERNATE_OBJECT_DIRECTORIES=", "GIT_QUARANTINE_PATH="};

constexpr const char* kSettings[] = {
    "core.hooksPath=/dev/null",       "core.fsmonitor=false",          "core.commitGraph=false",
    "core.fsync=committed,reference", "core.filesRefLockTimeout=2000", "gc.auto=0",
    "maintenance.auto=false",         "remote.origin.mirror=false",    "transfer.fsckObjects=true"};

bool starts_with_any(std::string_view text, std::span<const std::string_view> starts) {
  return std::ranges::any_of(starts, [&](auto start) { return text.starts_with(start); });
}

BadInput malformed(std::string_view id, std::string_view problem) {
  return {"git_object", fmt::format("Git object {}: {}", printable(id), problem)};
}

void read_tree(std::string_view tree, Commit& commit) {
  while (!tree.empty()) {
    ByteReader reader(tree);
    const std::string_view label = reader.bytes(tree.find('\0'), "a file's name");
    reader.skip(1, "the end of a file's name");
    const std::string blob = to_hex(reader.bytes(commit.id.size() / 2, "a file's object"));
    if (!label.starts_with(kPlainFile) ||
        !commit.blobs.emplace(label.substr(kPlainFile.size()), blob).second) {
      throw malformed(commit.id, quote_start(label) + " is no plain file, or is there twice");
    }
    tree.remove_prefix(reader.offset());
  }
}

}  // namespace

Repository::Repository(const std::string& folder, Objects objects) : objects_(objects) {
  if (folder.empty()) throw BadInput("usage", "the folder's name is empty; is a variable unset?");
  folder_ = std::filesystem::absolute(folder);
}

Program Repository::launch(const Words& words, bool with_remote) const {
  Program launch = {.words = {"git", "--git-dir=" + folder_, "--no-replace-objects"}};
  for (const char* setting : kSettings) launch.words.insert(launch.words.end(), {"-c", setting});
  launch.words.insert(launch.words.end(), words.begin(), words.end());

  Words& environment = launch.environment;
  const std::string identity = fmt::format("{}=", kIdentityVariable);
  std::erase_if(environment, [&](std::string_view entry) {
    if (with_remote && starts_with_any(entry, kForRemotes)) return false;
    if (objects_ == Objects::kAlsoPushed && starts_with_any(entry, kForHooks)) return false;
    return entry.starts_with("GIT_") || entry.starts_with("LC_ALL=") || entry.starts_with(identity);
  });
  environment.insert(environment.end(), {"LC_ALL=C", "GIT_GRAFT_FILE=/dev/null/none"});
  if (with_remote) {
    // This reaches only the hook of a remote that is a folder, which this user can write anyway.
    environment.push_back(identity + operating_system_user());
  } else {
    environment.insert(environment.end(), {"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null",
                                           "GIT_ALLOW_PROTOCOL=", "GIT_NO_LAZY_FETCH=1"});
  }
  return launch;
}

std::string Repository::git(const Words& words, std::string_view input) const {
  Program program = launch(words, false);
  program.input = input;
  Finished finished = program.run();
  if (finished.succeeded()) return std::move(finished.out);
  throw BadInput("git_failed", fmt::format("{}: git {} failed: {}", printable(folder_),
                                           words.front(), finished.complaint()));
}

Finished Repository::git_with_remote(const Words& words) const { return launch(words, true).run(); }

Words Repository::setting(std::string_view key) {
  if (!settings_) settings_ = git({"config", "--local", "--null", "--list"});
  const std::string start = fmt::format("{}\n", key);
  Words values;
  for (const std::string& entry : split_at(*settings_, '\0')) {
    if (entry.starts_with(start)) values.push_back(entry.substr(start.size()));
  }
  return values;
}

Refs Repository::refs(std::string_view prefix) {
  Refs found;
  for (const std::string& line : split_at(
           git({"for-each-ref", "--format=%(refname) %(objectname)", std::string(prefix)}), '\n')) {
    if (const Words parts = split_at(line, ' '); parts.size() == 2) found[parts[0]] = parts[1];
  }
  return found;
}

std::string Repository::object(const std::string& id, std::string_view type, size_t max_size) {
  if (!is_hex(id, 40) && !is_hex(id, 64)) throw malformed(id, "this is no object's name");
  if (!reader_) reader_ = std::make_unique<Dialogue>(launch({"cat-file", "--batch"}, false));
  const Words header = split_at(reader_->ask(id), ' ');
  size_t size = SIZE_MAX;
  if (header.size() == 3) {
    std::from_chars(header[2].data(), header[2].data() + header[2].size(), size);
  }
  if (size > max_size || header[1] != type) {
    reader_.reset();  // The rest of its answer is not wanted.
    throw malformed(id, fmt::format("it is missing, or no {} of at most {} bytes", type, max_size));
  }
  std::string bytes = reader_->read(size + 1);
  bytes.pop_back();
  return bytes;
}

Commit Repository::commit(const std::string& id) {
  const std::string text = object(id, "commit", kMaxCommitSize);
  const size_t end = text.find("\n\n");
  const Words headers = split_at(text.substr(0, end), '\n');
  size_t taken = 0;
  const auto take = [&](std::string_view start) {
    const bool is_next = taken < headers.size() && headers[taken].starts_with(start) &&
                         headers[taken].size() > start.size();
    return is_next ? headers[taken++].substr(start.size()) : "";
  };
  // Git sees a parent only right after the tree. It would neither send nor keep any other.
  const std::string tree = take("tree ");
  Commit commit = {.id = id, .parent = take("parent ")};
  if (end == text.npos || tree.empty() || take("author ").empty() || take("committer ").empty() ||
      taken != headers.size()) {
    throw malformed(id,
                    "its headers are not a tree, at most one parent, an author and a committer");
  }
  commit.message = text.substr(end + 2);
  read_tree(object(tree, "tree", kMaxTreeSize), commit);
  return commit;
}

std::string Repository::file(const Commit& commit, std::string_view name, size_t max_size) {
  const auto found = commit.blobs.find(name);
  if (found == commit.blobs.end()) throw malformed(commit.id, "it has no file " + quote(name));
  return within(name, [&] { return object(found->second, "blob", max_size); });
}

std::string Repository::write_object(const std::string& type, std::string_view bytes) const {
  return split_at(git({"hash-object", "-w", "--no-filters", "-t", type, "--stdin"}, bytes),
                  '\n')[0];
}

std::string Repository::write_commit(const Files& files, const std::string& parent,
                                     std::string_view message) {
  std::string tree;
  for (const auto& [name, bytes] : files) {
    tree += std::string(kPlainFile) + name + '\0' + from_hex(write_object("blob", bytes));
  }
  // Git's author is anyone's claim, so it names nobody.
  const std::string author = fmt::format("verbatim <gate@invalid> {} +0000", std::time(nullptr));
  return write_object(
      "commit",
      fmt::format("tree {}\n{}author {}\ncommitter {}\n\n{}", write_object("tree", tree),
                  parent.empty() ? "" : "parent " + parent + '\n', author, author, message));
}

Finished Repository::update_ref(const std::string& ref, const std::string& from,
                                const std::string& to) const {
  return launch(to.empty() ? Words{"update-ref", "--no-deref", "-d", ref, from}
                           : Words{"update-ref", "--no-deref", ref, to, from},
                false)
      .run();
}

std::string operating_system_user() {
  const passwd* user = getpwuid(getuid());
  return user != nullptr && is_identity(user->pw_name) ? user->pw_name
                                                       : fmt::format("uid-{}", getuid());
}

}  // namespace verbatim::gate
