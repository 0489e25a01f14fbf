#pragma once

#include <string>
#include <string_view>

namespace verbatim::testing {

// A path in the checkout, in the build folder, and in ../shared/data.
std::string source_path(std::string_view relative);
std::string build_path(std::string_view relative);
std::string shared_path(std::string_view relative);

std::string read_shared(std::string_view relative);
bool has_shared_data();

// True where CI is set: there, nothing may be skipped.
bool running_in_ci();

// A new folder, removed with its contents at the end of the scope.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  std::string path(std::string_view name = "") const;
  // Returns the new file's path.
  std::string write(std::string_view name, std::string_view bytes) const;

 private:
  std::string root_;
};

}  // namespace verbatim::testing
