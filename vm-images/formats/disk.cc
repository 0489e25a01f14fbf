#include "vm-images/formats/disk.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/escape.h"
#include "vm-images/formats/erofs.h"
#include "vm-images/formats/ext4.h"
#include "vm-images/formats/partitions.h"
#include "vm-images/formats/verity.h"

namespace verbatim::image {
namespace {

constexpr uint64_t kMiB = 1 << 20;
constexpr uint64_t kMaxDiskSize = uint64_t{16} << 30;

uint64_t round_up(uint64_t size, uint64_t unit) { return (size + unit - 1) / unit * unit; }

class Disk : public Image {
 public:
  Disk(HostFile file, Workspace& workspace) : file_(std::move(file)), workspace_(workspace) {
    if (file_.size() > kMaxDiskSize) {
      throw BadInput("image_too_large", "it is larger than the limit of 16 GiB");
    }
    partitions_ = read_partitions(file_);
    const std::vector<Extent>& extents = partitions_.extents;
    const Extent root = extents.empty() ? Extent{0, file_.size()} : extents[0];
    const std::string content = root.size == 0 ? "" : content_of(file_, root);
    if (content != "ext4" && content != "erofs") {
      throw BadInput("not_an_image",
                     content.empty()
                         ? "it is neither an initrd nor a disk with an ext4 or EROFS root"
                         : "its root is " + printable(content) + ", and not ext4 or EROFS");
    }
    if (has_hash_tree()) {
      const std::string second = content_of(file_, extents[1]);
      has_superblock_ = second == "DM_verity_hash";
      if (!has_superblock_ && !second.empty()) {
        throw BadInput("not_an_image",
                       "its second partition is " + printable(second) + ", and not a hash tree");
      }
    }
    root_path_ = copy_of(root);
    system_ = content == "ext4" ? open_ext4(root_path_) : open_erofs(root_path_, workspace);
  }

  Kind kind() const override { return system_->kind(); }
  const Root& root() const override { return system_->root(); }

  Verity check_verity(const std::optional<std::string>& params, std::string_view shim) override {
    if (!has_hash_tree()) return Image::check_verity(params, shim);
    const std::string tree = copy_of(partitions_.extents[1]);
    if (params) return verify_with_params(root_path_, tree, *params);
    if (has_superblock_) return verify_with_superblock(root_path_, tree);
    if (shim.empty()) return {.has_hash_tree = true};

    const std::string own_path = workspace_.new_path();
    Verity own = make_hash_tree(root_path_, own_path, shim, /*with_superblock=*/false);
    const HostFile own_tree = HostFile::open(own_path);
    const HostFile found_tree = HostFile::open(tree);
    for (uint64_t at = 0; at < own_tree.size(); at += kMiB) {
      if (!found_tree.read(at, kMiB).starts_with(own_tree.read(at, kMiB))) {
        return {.has_hash_tree = true};
      }
    }
    return own;
  }

  Verity write(const Changes& changes, const std::string& output) override {
    if (partitions_.extents.empty()) return system_->write(changes, output);
    const std::string changed = workspace_.new_path();
    system_->write(changes, changed);

    // Kata leaves an EROFS partition no room to spare, so it may have to grow.
    Partitions wanted = partitions_;
    Extent& root = wanted.extents[0];
    const HostFile system = HostFile::open(changed);
    if (system.size() > root.size) root.size = round_up(system.size(), kMiB);
    const HostFile data = HostFile::create(workspace_.new_path());
    data.copy_from(system, 0, system.size(), 0);
    data.resize(root.size);

    Verity verity;
    const HostFile tree = HostFile::create(workspace_.new_path());
    if (has_hash_tree()) {
      verity = make_hash_tree(data.path(), tree.path(), changes.shim, has_superblock_);
      Extent& hashes = wanted.extents[1];
      hashes.start = std::max(hashes.start, root.end());
      if (tree.size() > hashes.size) hashes.size = round_up(tree.size(), kMiB);
      tree.resize(hashes.size);
    }

    const HostFile disk = frame_for(wanted, output);
    disk.copy_from(data, 0, root.size, root.start);
    disk.copy_from(tree, 0, tree.size(), wanted.extents.back().start);
    return verity;
  }

 private:
  bool has_hash_tree() const { return partitions_.extents.size() == 2; }

  std::string copy_of(Extent extent) {
    const HostFile copy = HostFile::create(workspace_.new_path());
    copy.copy_from(file_, extent.start, extent.size, 0);
    return copy.path();
  }

  // The new disk, but for the content of its partitions.
  HostFile frame_for(const Partitions& wanted, const std::string& output) {
    if (wanted.extents == partitions_.extents) {
      HostFile disk = HostFile::create(output);
      disk.copy_from(file_, 0, file_.size(), 0);
      return disk;
    }
    // A GPT has a copy at the end, and QEMU wants an NVDIMM in units of 2 MiB.
    const uint64_t size = round_up(wanted.extents.back().end() + kMiB, 2 * kMiB);
    return copy_tables(file_, wanted, size, output, workspace_);
  }

  HostFile file_;
  Workspace& workspace_;
  Partitions partitions_;
  bool has_superblock_ = false;
  std::string root_path_;
  std::unique_ptr<Image> system_;
};

}  // namespace

std::unique_ptr<Image> open_disk(HostFile file, Workspace& workspace) {
  return std::make_unique<Disk>(std::move(file), workspace);
}

}  // namespace verbatim::image
