#include "gate/checkpoint.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <type_traits>

#include "base/byte_reader.h"
#include "base/file.h"
#include "base/user_cache.h"

namespace verbatim::gate {
namespace {

namespace fs = std::filesystem;

// Raise the number with any change to fields(), or to what replay() refuses.
constexpr std::string_view kVersion = "verbatim gate checkpoint 1\n";
constexpr size_t kChecksumSize = 64;

// Not JSON, since parsing a thousand records of that takes longer than the rest of `verify`.
struct Writer {
  std::string bytes;

  void number(uint64_t value) {
    for (int shift = 0; shift < 64; shift += 8) bytes += static_cast<char>(value >> shift);
  }
  void text(std::string_view value) {
    number(value.size());
    bytes += value;
  }
  void scalar(auto value) { number(static_cast<uint64_t>(value)); }
  void time(const std::optional<Time>& value) {
    scalar(value.has_value());
    if (value) scalar(value->time_since_epoch().count());
  }
  void approvers(const Approvers& value) {
    number(value.threshold);
    text(value.text());
  }
  void list(const auto& items, auto each) {
    number(items.size());
    for (const auto& item : items) each(item);
  }
  void map(const auto& items, auto each) {
    list(items, [&](const auto& item) {
      text(item.first);
      each(item.second);
    });
  }
};

struct Reader {
  ByteReader bytes;

  uint64_t number() { return bytes.little_endian<uint64_t>("a number"); }
  void text(std::string& value) { value = bytes.bytes(number(), "a text"); }
  void scalar(auto& value) { value = static_cast<std::decay_t<decltype(value)>>(number()); }
  void time(std::optional<Time>& value) {
    if (number() != 0) value = Time(std::chrono::seconds(number()));
  }
  void approvers(Approvers& value) {
    const uint64_t threshold = number();
    value = parse_stored_approvers(bytes.bytes(number(), "the approvers"), threshold);
  }
  void list(auto& items, auto each) {
    for (uint64_t left = number(); left > 0; --left) each(items.emplace_back());
  }
  void map(auto& items, auto each) {
    for (uint64_t left = number(); left > 0; --left) {
      each(items.try_emplace(items.end(), std::string(bytes.bytes(number(), "a name")))->second);
    }
  }
};

// The one list of what is stored, for a Writer and a Reader.
void fields(auto& file, auto& state) {
  file.scalar(state.format);
  file.text(state.root);
  file.text(state.audience);
  file.text(state.first_commit);
  file.list(state.history, [&](auto& transition) {
    file.text(transition.id);
    file.text(transition.head);
    file.text(transition.commit);
  });
  file.approvers(state.approvers);
  file.scalar(state.approvers_changed_by);
  file.map(state.entries, [&](auto& entry) {
    file.scalar(entry.changed_by);
    file.list(entry.revisions, [&](auto& revision) {
      file.text(revision.name);
      file.scalar(revision.document);
      file.scalar(revision.algorithm);
      file.text(revision.digest);
      file.text(revision.content);
      file.text(revision.waivers);
      file.scalar(revision.step);
      file.scalar(revision.is_old);
      file.time(revision.until);
    });
  });
  file.scalar(state.decides_guests);
}

bool is_inside(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(path, folder).in2 == folder.end();
}

}  // namespace

Checkpoint::Checkpoint(const std::string& gate_folder) {
  const std::optional<std::string> cache = user_cache("verbatim-gates");
  std::error_code error;
  const fs::path gate = fs::canonical(gate_folder, error);
  if (!cache || error || is_inside(fs::weakly_canonical(*cache, error), gate) || error) return;
  // Not the home itself, which would then be made for whoever lacks one.
  mkdir(fs::path(*cache).parent_path().c_str(), S_IRWXU);
  mkdir(cache->c_str(), S_IRWXU);
  folder_ = Descriptor(open(cache->c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat status = {};
  if (folder_ && fstat(folder_.get(), &status) == 0 && status.st_uid == geteuid() &&
      (status.st_mode & (S_IRWXG | S_IRWXO)) == 0) {
    path_ = fmt::format("/proc/self/fd/{}/{}", folder_.get(), sha256_of(gate.string()));
  }
}

std::optional<State> Checkpoint::load() const {
  if (path_.empty()) return std::nullopt;
  try {
    const std::string bytes = read_file(path_);
    Reader file = {ByteReader(bytes)};
    const std::string_view checksum = file.bytes.bytes(kChecksumSize, "the checksum");
    if (checksum != sha256_of(std::string_view(bytes).substr(kChecksumSize)) ||
        file.bytes.bytes(kVersion.size(), "the version") != kVersion) {
      return std::nullopt;
    }
    State state;
    fields(file, state);
    return state;
  } catch (const BadInput&) {
    return std::nullopt;
  }
}

void Checkpoint::save(const State& state) const {
  if (path_.empty()) return;
  Writer file = {std::string(kVersion)};
  fields(file, state);
  try {
    write_file(path_, sha256_of(file.bytes) + file.bytes);
  } catch (const BadInput&) {
    return;  // A full or read-only disk must not stop a verifier.
  }
}

}  // namespace verbatim::gate
