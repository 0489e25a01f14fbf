#include "tests/support/files.h"

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "base/file.h"

namespace verbatim::testing {

std::string source_path(std::string_view relative) {
  return VERBATIM_SOURCE_DIR "/" + std::string(relative);
}

std::string build_path(std::string_view relative) {
  return VERBATIM_BINARY_DIR "/" + std::string(relative);
}

std::string shared_path(std::string_view relative) {
  return source_path("../shared/data/") + std::string(relative);
}

std::string read_shared(std::string_view relative) { return read_file(shared_path(relative)); }

bool has_shared_data() { return std::filesystem::is_directory(shared_path("")); }

bool running_in_ci() {
  const char* value = std::getenv("CI");
  return value != nullptr && *value != '\0' && std::string_view(value) != "false";
}

TemporaryFolder::TemporaryFolder()
    : root_(std::filesystem::temp_directory_path() / "verbatim-test-XXXXXX") {
  if (mkdtemp(root_.data()) == nullptr) throw std::runtime_error("cannot make " + root_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(root_, ignored);
}

std::string TemporaryFolder::path(std::string_view name) const {
  return root_ + "/" + std::string(name);
}

std::string TemporaryFolder::write(std::string_view name, std::string_view bytes) const {
  write_file(path(name), bytes);
  return path(name);
}

}  // namespace verbatim::testing
