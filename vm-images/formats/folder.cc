#include "vm-images/formats/folder.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/escape.h"
#include "base/process.h"

namespace verbatim::image {
namespace {

namespace fs = std::filesystem;

class Folder : public Image {
 public:
  explicit Folder(const std::string& path)
      : path_(fs::canonical(path)), root_(read_folder(path_)) {}

  Kind kind() const override { return Kind::kFolder; }
  const Root& root() const override { return root_; }

  Verity write(const Changes& changes, const std::string& output) override {
    for (const auto& [name, file] : root_.files()) {
      const fs::file_status status = fs::symlink_status(path_ + name);
      if (geteuid() == 0 || (!fs::is_character_file(status) && !fs::is_block_file(status)))
        continue;
      throw BadInput("cannot_write",
                     printable(name) +
                         " is a device node, which only root can copy; "
                         "run this as root or under fakeroot, or give it the finished image");
    }
    const Finished copy =
        Program{.words = {"cp", "--archive", "--reflink=auto", path_, output}}.run();
    if (!copy.succeeded()) throw BadInput("cannot_write", copy.complaint());
    change_folder(output, changes);
    return {};
  }

 private:
  std::string path_;
  Root root_;
};

}  // namespace

std::unique_ptr<Image> open_folder(const std::string& path) {
  return std::make_unique<Folder>(path);
}

Root read_folder(const std::string& path) {
  Root root([path](const std::string& name, const File&, uint64_t offset, size_t size) {
    return HostFile::open(path + name).read(offset, size);
  });
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
    struct stat status = {};
    if (lstat(entry.path().c_str(), &status) != 0) {
      throw cannot("examine " + entry.path().string(), errno);
    }
    if (S_ISDIR(status.st_mode) && access(entry.path().c_str(), R_OK | X_OK) != 0) {
      throw cannot("read " + entry.path().string(), errno);
    }
    root.put("/" + entry.path().lexically_relative(path).string(),
             {.kind = File::kind_of(status.st_mode),
              .mode = status.st_mode & 07777,
              .size = static_cast<uint64_t>(status.st_size),
              .has_hard_links = status.st_nlink > 1,
              .target = S_ISLNK(status.st_mode) ? fs::read_symlink(entry).string() : ""});
  }
  return root;
}

void change_folder(const std::string& path, const Changes& changes) {
  const auto time = fs::last_write_time(path + changes.moves.at(0).from);
  // A distribution may ship /usr/bin read-only.
  const auto in_folder_of = [&](const std::string& name, const auto& change) {
    const std::string folder = path + folder_of(name);
    const fs::perms mode = fs::status(folder).permissions();
    fs::permissions(folder, fs::perms::owner_write, fs::perm_options::add);
    change();
    fs::permissions(folder, mode);
    fs::last_write_time(folder, time);
  };
  const auto create = [&](const std::string& name, std::string_view content, fs::perms mode) {
    in_folder_of(name, [&] { HostFile::create(path + name).write(0, content); });
    fs::permissions(path + name, mode);
    fs::last_write_time(path + name, time);
  };

  for (const std::string& folder : changes.folders) {
    in_folder_of(folder, [&] { fs::create_directory(path + folder); });
    fs::permissions(path + folder, fs::perms{0755});
  }
  for (const Changes::Move& move : changes.moves) {
    in_folder_of(move.from, [&] {
      in_folder_of(move.to, [&] { fs::rename(path + move.from, path + move.to); });
    });
    create(move.from, changes.shim, fs::status(path + move.to).permissions());
  }
  for (const Changes::NewFile& file : changes.files) {
    create(file.path, file.content, fs::perms{0644});
  }
}

}  // namespace verbatim::image
