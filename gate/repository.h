#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/process.h"

namespace verbatim::gate {

using Files = std::map<std::string, std::string, std::less<>>;  // Names and bytes.
using Refs = std::map<std::string, std::string, std::less<>>;   // Names and commits.

// A commit of the only shape that the gate uses: at most one parent, and plain files in no folder.
struct Commit {
  std::string id;
  std::string parent;  // Empty if it has none.
  std::string message;
  std::map<std::string, std::string, std::less<>> blobs;  // By file name.
};

// Set for the server's hook by whatever authenticated the pusher.
inline constexpr std::string_view kIdentityVariable = "VERBATIM_GATE_IDENTITY";

// A bare Git repository, as storage and as a compare-and-swap. Nothing here is trusted, not even
// that an object's name is its hash. Git runs without the user's GIT_* variables, hooks and replace
// refs, and commits are parsed here, so grafts have no say. Failures throw BadInput.
class Repository {
 public:
  // A pre-receive hook must also see the objects that Git holds back until it has agreed.
  enum class Objects { kStored, kAlsoPushed };

  explicit Repository(const std::string& folder, Objects objects = Objects::kStored);

  const std::string& folder() const { return folder_; }

  // The values of a key in the repository's own configuration.
  Words setting(std::string_view key);
  // Those that are `prefix`, or below it.
  Refs refs(std::string_view prefix);
  Commit commit(const std::string& id);
  std::string file(const Commit& commit, std::string_view name, size_t max_size);

  // Returns the new commit, which no ref names yet.
  std::string write_commit(const Files& files, const std::string& parent, std::string_view message);
  // Moves `ref` only if it is at `from`. An empty commit stands for no ref.
  Finished update_ref(const std::string& ref, const std::string& from, const std::string& to) const;

  // Runs a command that must succeed and cannot use the network. Returns its output.
  std::string git(const Words& words, std::string_view input = "") const;
  // Runs a fetch or a push, with the user's own configuration and credentials.
  Finished git_with_remote(const Words& words) const;

 private:
  Program launch(const Words& words, bool with_remote) const;
  std::string object(const std::string& id, std::string_view type, size_t max_size);
  std::string write_object(const std::string& type, std::string_view bytes) const;

  std::string folder_;
  Objects objects_;
  std::optional<std::string> settings_;
  std::unique_ptr<Dialogue> reader_;
};

// The name of the user who runs this process, from the kernel and never from the environment.
std::string operating_system_user();

}  // namespace verbatim::gate
