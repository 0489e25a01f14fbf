#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace verbatim::image {

struct File {
  enum class Kind { kFolder, kRegular, kLink, kOther };

  Kind kind = Kind::kFolder;
  unsigned mode = 0755;  // Without the type.
  uint64_t size = 0;
  bool has_hard_links = false;
  std::string target;  // Of a symbolic link.
  uint64_t place = 0;  // Where the format keeps the content.

  static Kind kind_of(unsigned mode_with_type);
};

// The files that a guest finds in its image. Each path is absolute, and passes through no link.
class Root {
 public:
  using Reader = std::function<std::string(const std::string& path, const File&, uint64_t offset,
                                           size_t size)>;

  explicit Root(Reader reader) : reader_(std::move(reader)) {}

  // Replaces what was there. Throws BadInput past the limits.
  void put(const std::string& path, File file);

  const std::map<std::string, File>& files() const { return files_; }
  // Files and links that an initrd unpacks and then replaces. A guest can be left with one.
  void note_replaced(const std::string& path) { replaced_.emplace_back(path, files_.at(path)); }
  const std::vector<std::pair<std::string, File>>& replaced() const { return replaced_; }
  // Null unless `path` itself is listed.
  const File* find(const std::string& path) const;
  // Where `path` leads in the guest, be anything there or not. Empty for a loop of links.
  std::optional<std::string> resolve(const std::string& path) const;
  // The same, if that is a regular file.
  std::optional<std::string> resolve_file(const std::string& path) const;

  // Of a regular file; fewer bytes at its end.
  std::string read(const std::string& path, const File& file, uint64_t offset, size_t size) const;
  // All of a listed one. Throws BadInput for more than 512 MiB.
  std::string read(const std::string& path) const;

 private:
  Reader reader_;
  std::map<std::string, File> files_ = {{"/", File()}};
  std::vector<std::pair<std::string, File>> replaced_;
};

// "/a" for "/a/b", and "/" for "/a".
std::string folder_of(const std::string& path);
std::string name_of(const std::string& path);
std::string join(const std::string& folder, const std::string& name);

}  // namespace verbatim::image
