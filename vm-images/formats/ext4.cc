#include "vm-images/formats/ext4.h"

#include <ext2fs/ext2fs.h>
#include <fmt/core.h>

#include <filesystem>

#include "base/escape.h"
#include "base/process.h"

namespace verbatim::image {
namespace {

void require(errcode_t error) {
  if (error == 0) return;
  if (error == EXT2_ET_BLOCK_ALLOC_FAIL || error == EXT2_ET_INODE_ALLOC_FAIL) {
    throw BadInput("image_full",
                   "its file system is full; the shim needs 3 MB and a dozen inodes, so build the "
                   "image with a larger ROOT_FREE_SPACE");
  }
  throw BadInput("image_damaged", fmt::format("its ext4 file system: {}", error_message(error)));
}

void require_sound(const std::string& path) {
  const Finished check = Program{.words = {"e2fsck", "-f", "-n", path}}.run();
  if (check.succeeded()) return;
  throw BadInput("image_damaged", "its ext4 file system is damaged, as `e2fsck -fn` reports");
}

class Ext4 : public Image {
 public:
  explicit Ext4(std::string path)
      : path_(std::move(path)),
        root_([this](const std::string&, const File& file, uint64_t offset, size_t size) {
          return read(static_cast<ext2_ino_t>(file.place), offset, size);
        }) {
    require_sound(path_);
    initialize_ext2_error_table();
    ext2_filsys opened = nullptr;
    require(ext2fs_open(path_.c_str(), EXT2_FLAG_RW | EXT2_FLAG_64BITS, 0, 0, unix_io_manager,
                        &opened));
    system_.reset(opened);
    if (ext2fs_has_feature_journal_needs_recovery(opened->super) != 0) {
      throw BadInput("image_damaged", "its ext4 file system was not unmounted cleanly");
    }
    root_.put("/", {.place = EXT2_ROOT_INO});
    list("/");
  }

  Kind kind() const override { return Kind::kExt4; }
  const Root& root() const override { return root_; }

  Verity write(const Changes& changes, const std::string& output) override {
    require(ext2fs_read_bitmaps(system()));
    // The library's clock, unless it is zero.
    system_->now = std::max<time_t>(inode_of(number_of(changes.moves.at(0).from)).i_mtime, 1);
    for (const std::string& folder : changes.folders) {
      const ext2_ino_t parent = number_of(folder_of(folder));
      const ext2_ino_t number = new_inode(parent);
      require(ext2fs_mkdir(system(), parent, number, nullptr));
      link(folder, number, EXT2_FT_DIR);
      root_.put(folder, {.place = number});
    }
    for (const Changes::Move& move : changes.moves) {
      const ext2_ino_t agent = number_of(move.from);
      link(move.to, agent, EXT2_FT_REG_FILE);
      require(ext2fs_unlink(system(), number_of(folder_of(move.from)), name_of(move.from).c_str(),
                            agent, 0));
      copy_label(agent, create(move.from, changes.shim, root_.find(move.from)->mode));
    }
    for (const auto& [path, content] : changes.files) create(path, content, 0644);
    require(ext2fs_flush(system()));
    require_sound(path_);
    std::filesystem::rename(path_, output);
    return {};
  }

 private:
  using OpenFile = std::unique_ptr<ext2_file, errcode_t (*)(ext2_file_t)>;

  ext2_filsys system() const { return system_.get(); }
  ext2_ino_t number_of(const std::string& path) const {
    return static_cast<ext2_ino_t>(root_.files().at(path).place);
  }

  ext2_inode inode_of(ext2_ino_t number) const {
    ext2_inode inode = {};
    require(ext2fs_read_inode(system(), number, &inode));
    return inode;
  }

  OpenFile open(ext2_ino_t number, int flags) const {
    ext2_file_t file = nullptr;
    require(ext2fs_file_open(system(), number, flags, &file));
    return {file, ext2fs_file_close};
  }

  std::string read(ext2_ino_t number, uint64_t offset, size_t size) const {
    const OpenFile file = open(number, 0);
    std::string bytes(size, '\0');
    unsigned filled = 0;
    require(ext2fs_file_llseek(file.get(), offset, EXT2_SEEK_SET, nullptr));
    require(ext2fs_file_read(file.get(), bytes.data(), static_cast<unsigned>(size), &filled));
    bytes.resize(filled);
    return bytes;
  }

  std::string target_of(ext2_ino_t number, ext2_inode& inode) const {
    if (ext2fs_is_fast_symlink(&inode) == 0) return read(number, 0, PATH_MAX);
    return {reinterpret_cast<const char*>(inode.i_block), inode.i_size};
  }

  // Root's limit on a path bounds the depth.
  void list(const std::string& folder) {
    using Names = std::vector<std::pair<std::string, ext2_ino_t>>;
    Names names;
    const auto note = [](ext2_dir_entry* entry, int, int, char*, void* found) {
      static_cast<Names*>(found)->emplace_back(
          std::string(entry->name, static_cast<size_t>(ext2fs_dirent_name_len(entry))),
          entry->inode);
      return 0;
    };
    require(ext2fs_dir_iterate(system(), number_of(folder), 0, nullptr, note, &names));
    for (const auto& [name, number] : names) {
      if (name == "." || name == "..") continue;
      ext2_inode inode = inode_of(number);
      const File::Kind kind = File::kind_of(inode.i_mode);
      root_.put(join(folder, name),
                {.kind = kind,
                 .mode = inode.i_mode & 07777U,
                 .size = EXT2_I_SIZE(&inode),
                 .has_hard_links = inode.i_links_count > 1,
                 .target = kind == File::Kind::kLink ? target_of(number, inode) : "",
                 .place = number});
      if (kind == File::Kind::kFolder) list(join(folder, name));
    }
  }

  ext2_ino_t new_inode(ext2_ino_t near) const {
    ext2_ino_t number = 0;
    require(ext2fs_new_inode(system(), near, 0, nullptr, &number));
    return number;
  }

  void link(const std::string& path, ext2_ino_t number, int type) const {
    const ext2_ino_t folder = number_of(folder_of(path));
    const auto add = [&] {
      return ext2fs_link(system(), folder, name_of(path).c_str(), number, type);
    };
    const errcode_t error = add();
    if (error != EXT2_ET_DIR_NO_SPACE) return require(error);
    require(ext2fs_expand_dir(system(), folder));
    require(add());
  }

  ext2_ino_t create(const std::string& path, std::string_view content, unsigned mode) const {
    const ext2_ino_t number = new_inode(number_of(folder_of(path)));
    ext2fs_inode_alloc_stats2(system(), number, +1, 0);
    ext2_inode inode = {};
    inode.i_mode = static_cast<uint16_t>(LINUX_S_IFREG | mode);
    inode.i_links_count = 1;
    if (ext2fs_has_feature_extents(system_->super) != 0) {
      ext2_extent_handle_t extents = nullptr;  // Opening gives the inode an empty tree.
      require(ext2fs_extent_open2(system(), number, &inode, &extents));
      ext2fs_extent_free(extents);
    }
    require(ext2fs_write_new_inode(system(), number, &inode));
    link(path, number, EXT2_FT_REG_FILE);
    const OpenFile file = open(number, EXT2_FILE_WRITE);
    require(ext2fs_file_write(file.get(), content.data(), static_cast<unsigned>(content.size()),
                              nullptr));
    require(ext2fs_file_flush(file.get()));
    return number;
  }

  // An SELinux label decides the domain that the agent runs in.
  void copy_label(ext2_ino_t from, ext2_ino_t to) const {
    if (ext2fs_has_feature_xattr(system_->super) == 0) return;
    const auto open_attributes = [&](ext2_ino_t number) {
      ext2_xattr_handle* handle = nullptr;
      require(ext2fs_xattrs_open(system(), number, &handle));
      std::shared_ptr<ext2_xattr_handle> owner(handle, [](auto* it) { ext2fs_xattrs_close(&it); });
      require(ext2fs_xattrs_read(handle));
      return owner;
    };
    constexpr const char* kLabel = "security.selinux";
    void* label = nullptr;
    size_t size = 0;
    const errcode_t error = ext2fs_xattr_get(open_attributes(from).get(), kLabel, &label, &size);
    const std::unique_ptr<void, void (*)(void*)> owner(label, free);
    if (error == EXT2_ET_EA_KEY_NOT_FOUND) return;
    require(error);
    require(ext2fs_xattr_set(open_attributes(to).get(), kLabel, label, size));
  }

  std::string path_;
  std::unique_ptr<struct_ext2_filsys, void (*)(ext2_filsys)> system_{nullptr, ext2fs_free};
  Root root_;
};

}  // namespace

std::unique_ptr<Image> open_ext4(const std::string& path) { return std::make_unique<Ext4>(path); }

}  // namespace verbatim::image
