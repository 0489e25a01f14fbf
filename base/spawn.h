#pragma once

#include <sys/types.h>

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"
#include "base/error.h"

// Starting another program: always by its words, never through a shell. Each function throws
// BadInput, with the reason cannot_run.
namespace verbatim {

// "cannot `action`", and what `error`, an errno, means.
BadInput cannot(std::string_view action, int error);

// This process's "NAME=value" entries.
std::vector<std::string> inherited_environment();

// The first word is found through PATH. `standard` become the child's descriptors 0, 1 and 2. An
// empty `folder` is this process's own.
pid_t spawn(std::vector<std::string> words, std::vector<std::string> environment,
            const std::string& folder, const std::array<int, 3>& standard);

// -1 if the child did not exit by itself.
int wait_for_exit(pid_t child);

// A new private folder, removed with its contents at the end of the scope, or else when this
// process ends, even by a signal.
class ScratchFolder {
 public:
  ScratchFolder();
  // A hidden one in `parent`, from which a file can be renamed into place.
  explicit ScratchFolder(const std::string& parent);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::string& path() const { return path_; }

 private:
  void make();

  std::string path_;
  Descriptor lifeline_;
  pid_t janitor_ = 0;
};

}  // namespace verbatim
