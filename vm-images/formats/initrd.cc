// Linux boots whatever part of an initrd it managed to unpack, and the host chooses how much memory
// there is for that. So appending the shim would not do. The initrd is written anew, and no first
// part of it has the agent at its old path.

#include "vm-images/formats/initrd.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/error.h"
#include "base/escape.h"
#include "vm-images/formats/compress.h"
#include "vm-images/formats/decompress.h"

namespace verbatim::image {
namespace {

constexpr std::string_view kCpioMagic = "07070";
constexpr size_t kPartSize = 1 << 18;

using Archive = std::unique_ptr<archive, int (*)(archive*)>;
using Header = std::unique_ptr<archive_entry, void (*)(archive_entry*)>;

void require(const Archive& archive, la_ssize_t result, const char* reason) {
  if (result >= 0) return;
  const char* cause = archive_error_string(archive.get());
  throw BadInput(reason, printable(cause == nullptr ? "the archive is cut short" : cause));
}

// Archives are padded with zeros.
uint64_t after_zeros(const HostFile& file, uint64_t offset) {
  for (std::string part; !(part = file.read(offset, 4096)).empty(); offset += part.size()) {
    if (const size_t at = part.find_first_not_of('\0'); at != part.npos) return offset + at;
  }
  return offset;
}

struct Entry {
  Header header;
  std::string path;  // Empty if the kernel has no folder to put it in.
  uint64_t place;    // Of its content, in Initrd::contents_.
};

class Writer {
 public:
  Writer(const HostFile& output, bool compress)
      : archive_(archive_write_new(), archive_write_free) {
    check(archive_write_set_format_cpio_newc(archive_.get()));
    if (!compress) {
      check(archive_write_open_fd(archive_.get(), output.descriptor()));
      return;
    }
    gzip_.emplace(output);
    check(archive_write_set_bytes_per_block(archive_.get(), 0));
    check(archive_write_open(archive_.get(), &*gzip_, nullptr, compress_bytes, nullptr));
  }

  void begin(const Header& header) { check(archive_write_header(archive_.get(), header.get())); }
  void add(std::string_view bytes) {
    check(archive_write_data(archive_.get(), bytes.data(), bytes.size()));
  }
  void finish() {
    check(archive_write_close(archive_.get()));
    if (gzip_) gzip_->finish();
  }

 private:
  // No exception may pass through libarchive.
  static la_ssize_t compress_bytes(archive* from, void* gzip, const void* bytes, size_t size) {
    try {
      static_cast<GzipWriter*>(gzip)->add({static_cast<const char*>(bytes), size});
      return static_cast<la_ssize_t>(size);
    } catch (const std::exception& error) {
      archive_set_error(from, EIO, "%s", error.what());
      return -1;
    }
  }

  void check(la_ssize_t result) const { require(archive_, result, "cannot_write"); }

  std::optional<GzipWriter> gzip_;
  Archive archive_;
};

Header renamed(const Header& model, const std::string& path) {
  Header header(archive_entry_clone(model.get()), archive_entry_free);
  archive_entry_copy_pathname(header.get(), path.c_str() + 1);
  return header;
}

class Initrd : public Image {
 public:
  Initrd(const HostFile& file, Workspace& workspace)
      : contents_(HostFile::create(workspace.new_path())),
        root_([this](const std::string&, const File& listed, uint64_t offset, size_t size) {
          return contents_.read(listed.place + offset, size);
        }) {
    const HostFile unpacked = HostFile::create(workspace.new_path());
    for (uint64_t at = 0; (at = after_zeros(file, at)) < file.size();) {
      at = within(fmt::format("offset {:#x}", at), [&] { return read_part(file, at, unpacked); });
    }
  }

  Kind kind() const override { return Kind::kInitrd; }
  const Root& root() const override { return root_; }

  Verity write(const Changes& changes, const std::string& output) override {
    std::set<std::pair<std::string, uint64_t>> dropped;
    for (const auto& [path, old] : root_.replaced()) dropped.emplace(path, old.place);
    for (const Changes::Move& move : changes.moves) {
      dropped.emplace(move.from, root_.find(move.from)->place);
    }
    const HostFile file = HostFile::create(output);
    for (const std::vector<Entry>& entries : archives_) {
      Writer writer(file, is_compressed_);
      for (const Entry& entry : entries) {
        if (!dropped.contains({entry.path, entry.place})) copy(entry.header, entry.place, writer);
      }
      if (&entries == &archives_.back()) write_changes(changes, writer);
      writer.finish();
    }
    return {};
  }

 private:
  // Returns the part's end.
  uint64_t read_part(const HostFile& file, uint64_t offset, const HostFile& unpacked) {
    if (file.read(offset, kCpioMagic.size()) == kCpioMagic) return read_archive(file, offset);
    is_compressed_ = true;
    const uint64_t start = unpacked.size();
    const uint64_t end = decompress(file, offset, unpacked);
    for (uint64_t at = start; (at = after_zeros(unpacked, at)) < unpacked.size();) {
      at = read_archive(unpacked, at);
    }
    return end;
  }

  uint64_t read_archive(const HostFile& file, uint64_t offset) {
    if (const std::string magic = file.read(offset, 6); magic != "070701" && magic != "070702") {
      throw BadInput("not_an_image", "this is not the cpio format \"newc\", which Linux needs");
    }
    const Archive reader(archive_read_new(), archive_read_free);
    const auto check = [&](la_ssize_t result) {
      require(reader, result, "image_damaged");
      return result;
    };
    check(archive_read_support_format_cpio(reader.get()));
    lseek(file.descriptor(), static_cast<off_t>(offset), SEEK_SET);
    check(archive_read_open_fd(reader.get(), file.descriptor(), 4096));
    archives_.emplace_back();
    linked_.clear();
    for (archive_entry* header = nullptr;
         check(archive_read_next_header(reader.get(), &header)) != ARCHIVE_EOF;) {
      const uint64_t place = contents_.size() + 1;  // So that no two entries share one.
      contents_.resize(place);
      std::array<char, 65536> part;
      while (const auto size = check(archive_read_data(reader.get(), part.data(), part.size()))) {
        contents_.write(contents_.size(), {part.data(), static_cast<size_t>(size)});
      }
      archives_.back().push_back(
          {Header(archive_entry_clone(header), archive_entry_free), unpack(header, place), place});
    }
    return offset + static_cast<uint64_t>(archive_filter_bytes(reader.get(), -1));
  }

  // Does to the root what the kernel would, and returns the path that it took.
  std::string unpack(archive_entry* header, uint64_t place) {
    std::string name = fmt::format("/{}", archive_entry_pathname(header));
    while (name.size() > 1 && name.ends_with('/')) name.pop_back();
    const std::optional<std::string> folder = root_.resolve(folder_of(name));
    const File* parent = folder ? root_.find(*folder) : nullptr;
    const std::string last = name_of(name);
    if (parent == nullptr || parent->kind != File::Kind::kFolder) return "";
    if (last.empty() || last == "." || last == "..") return "";

    std::string path = join(*folder, last);
    const char* target = archive_entry_symlink(header);
    File file = {.kind = File::kind_of(archive_entry_mode(header)),
                 .mode = archive_entry_perm(header),
                 .size = static_cast<uint64_t>(archive_entry_size(header)),
                 .has_hard_links = archive_entry_nlink(header) > 1,
                 .target = target == nullptr ? "" : target,
                 .place = place};
    // What the guest then has would depend on the kernel's version.
    const File* old = root_.find(path);
    if (old != nullptr &&
        (old->kind == File::Kind::kFolder ? file.kind != old->kind && has_children(path)
                                          : old->has_hard_links)) {
      throw BadInput("image_ambiguous",
                     printable(path) + " replaces a folder that has files, or a hard link");
    }
    if (old != nullptr && old->kind != File::Kind::kFolder) root_.note_replaced(path);
    root_.put(path, file);
    if (file.kind == File::Kind::kRegular && file.has_hard_links) link(header, path);
    return path;
  }

  bool has_children(const std::string& folder) const {
    const auto next = root_.files().upper_bound(folder + "/");
    return next != root_.files().end() && next->first.starts_with(folder + "/");
  }

  // Of a file's several names, only one comes with its content.
  void link(archive_entry* header, const std::string& path) {
    std::vector<std::string>& names =
        linked_[{archive_entry_dev(header), archive_entry_ino64(header)}];
    const File file = *root_.find(path);
    if (file.size == 0 && !names.empty()) root_.put(path, *root_.find(names.back()));
    for (size_t i = 0; file.size > 0 && i < names.size(); ++i) root_.put(names[i], file);
    names.push_back(path);
  }

  void copy(const Header& header, uint64_t place, Writer& writer) const {
    writer.begin(header);
    const auto size = static_cast<uint64_t>(archive_entry_size(header.get()));
    for (uint64_t done = 0; archive_entry_filetype(header.get()) == AE_IFREG && done < size;
         done += kPartSize) {
      writer.add(contents_.read(place + done, std::min<uint64_t>(kPartSize, size - done)));
    }
  }

  const Entry& last_entry_at(const std::string& path) const {
    const Entry* last = nullptr;
    for (const std::vector<Entry>& entries : archives_) {
      for (const Entry& entry : entries) last = entry.path == path ? &entry : last;
    }
    if (last == nullptr) throw std::logic_error("a file of the root is in no archive");
    return *last;
  }

  // The shims come last, so that a guest which has one has all that it needs.
  void write_changes(const Changes& changes, Writer& writer) const {
    const auto create = [&](const Header& model, const std::string& path, mode_t mode,
                            std::string_view content) {
      const Header header = renamed(model, path);
      archive_entry_set_mode(header.get(), mode);
      archive_entry_set_size(header.get(), std::ssize(content));
      writer.begin(header);
      writer.add(content);
    };
    const Header& model = last_entry_at(changes.moves.at(0).from).header;
    for (const std::string& folder : changes.folders) create(model, folder, AE_IFDIR | 0755, "");
    for (const auto& [path, content] : changes.files) create(model, path, AE_IFREG | 0644, content);
    for (const Changes::Move& move : changes.moves) {
      const Entry& agent = last_entry_at(move.from);
      copy(renamed(agent.header, move.to), agent.place, writer);
      create(agent.header, move.from, archive_entry_mode(agent.header.get()), changes.shim);
    }
  }

  HostFile contents_;  // Of all regular files, one after another.
  Root root_;
  std::vector<std::vector<Entry>> archives_;
  std::map<std::pair<dev_t, la_int64_t>, std::vector<std::string>> linked_;
  bool is_compressed_ = false;
};

}  // namespace

bool is_initrd(const HostFile& file) {
  const std::string start = file.read(0, kCpioMagic.size());
  return start == kCpioMagic || is_compressed(start);
}

std::unique_ptr<Image> open_initrd(const HostFile& file, Workspace& workspace) {
  return std::make_unique<Initrd>(file, workspace);
}

}  // namespace verbatim::image
