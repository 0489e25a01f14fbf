#include "vm-images/formats/erofs.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/byte_reader.h"
#include "base/process.h"
#include "vm-images/formats/folder.h"

namespace verbatim::image {
namespace {

namespace fs = std::filesystem;

class Erofs : public Image {
 public:
  Erofs(std::string path, Workspace& workspace)
      : path_(std::move(path)), folder_(workspace.new_path()), root_(extract()) {}

  Kind kind() const override { return Kind::kErofs; }
  const Root& root() const override { return root_; }

  Verity write(const Changes& changes, const std::string& output) override {
    const std::string superblock = Program{.words = {"dump.erofs", "-s", path_}}.output();
    require_no_attributes(field(superblock, "metadata start block"));
    change_folder(folder_ + "/root", changes);

    // With this, mkfs.erofs takes no time from the clock, and keeps each file's.
    time_t newest = 0;
    for (const auto& entry : root_.files()) {
      struct stat status = {};
      const std::string path = folder_ + "/root" + entry.first;
      if (lstat(path.c_str(), &status) != 0) throw cannot("examine " + path, errno);
      newest = std::max(newest, status.st_mtime);
    }
    Words words = {"-i",
                   "owners",
                   "mkfs.erofs",
                   "--quiet",
                   "-x-1",
                   "-Enoinline_data",
                   "-U" + field(superblock, "UUID"),
                   "new",
                   "root"};
    // lz4hc, which Kata uses, would take five times as long.
    if (superblock.find("0padding") != superblock.npos) words.emplace_back("-zlz4");
    confined(words, {fmt::format("SOURCE_DATE_EPOCH={}", newest)}).output();
    fs::rename(folder_ + "/new", output);
    return {};
  }

 private:
  // fakeroot keeps owners and device nodes without privilege. bwrap keeps the tools inside the
  // folder, since fsck.erofs trusts the names that it extracts.
  Program confined(const Words& fakeroot_words, Words variables = {}) const {
    // Under sudo, the folder can be in a home that root enters only by that capability.
    Words words = {"bwrap", "--ro-bind", "/", "/", "--dev", "/dev"};
    words.insert(words.end(), {"--bind", folder_, folder_, "--chdir", folder_});
    words.insert(words.end(), {"--cap-drop", "ALL", "--cap-add", "CAP_DAC_OVERRIDE"});
    words.insert(words.end(), {"--unshare-ipc", "--unshare-net", "--unshare-pid"});
    words.insert(words.end(), {"--die-with-parent", "--new-session", "fakeroot"});
    words.insert(words.end(), fakeroot_words.begin(), fakeroot_words.end());
    variables.emplace_back("FAKEROOTDONTTRYCHOWN=1");
    return {.words = words, .environment = environment_with(variables), .max_output = 1 << 28};
  }

  Root extract() {
    fs::create_directory(folder_);
    confined({"true"}).output();  // So that a failure below is the image's.
    if (!confined({"-s", "owners", "fsck.erofs", "--extract=root", "--preserve", path_})
             .run()
             .succeeded()) {
      throw BadInput("image_damaged",
                     "fsck.erofs cannot extract its EROFS file system, which is damaged or has "
                     "features that this erofs-utils lacks");
    }
    return read_folder(folder_ + "/root");
  }

  static std::string field(const std::string& superblock, const std::string& name) {
    std::string value;
    if (RE2::PartialMatch(superblock, name + R"(: +(\S+))", &value)) return value;
    throw CannotDecide("program_failed", "dump.erofs does not give the " + name);
  }

  // fsck.erofs does not extract extended attributes, nor say that there are any. It does name each
  // inode, whose second field counts them (erofs_fs.h, i_xattr_icount).
  void require_no_attributes(const std::string& first_block) const {
    constexpr uint64_t kBlockSize = 4096;
    constexpr uint64_t kSlotSize = 32;
    const Finished check = confined({"fsck.erofs", "-d9", path_}).run();
    const std::string log = check.out + check.err;
    const HostFile file = HostFile::open(path_);
    const RE2 inode(R"(check inode: nid\((\d+)\))");
    re2::StringPiece rest = log;
    size_t seen = 0;
    for (uint64_t nid = 0; RE2::FindAndConsume(&rest, inode, &nid); ++seen) {
      if (is_all_zero(file.read(std::stoull(first_block) * kBlockSize + nid * kSlotSize + 2, 2))) {
        continue;
      }
      throw BadInput("erofs_attributes",
                     "its files have extended attributes, which erofs-utils cannot carry over; add "
                     "the shim to the rootfs folder, and build the image from that");
    }
    if (seen < root_.files().size()) {
      throw CannotDecide("program_failed", "fsck.erofs does not name every inode");
    }
  }

  std::string path_;
  std::string folder_;
  Root root_;
};

}  // namespace

std::unique_ptr<Image> open_erofs(const std::string& path, Workspace& workspace) {
  return std::make_unique<Erofs>(path, workspace);
}

}  // namespace verbatim::image
