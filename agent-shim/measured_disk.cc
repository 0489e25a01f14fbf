#include "agent-shim/measured_disk.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/wait.h>

#include <memory>
#include <vector>

#include "agent-shim/confine.h"
#include "agent-shim/system.h"
#include "base/byte_reader.h"
#include "base/hex.h"
#include "initdata/disk_image.h"
#include "initdata/document.h"
#include "initdata/gzip.h"
#include "initdata/tee_field.h"

namespace verbatim::shim {
namespace {

using initdata::kDiskImageMagic;

std::vector<std::string> disks_with_magic(const std::string& devices) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(devices.c_str()), closedir);
  checked(folder ? 0 : -1, "list " + devices);
  std::vector<std::string> paths;
  while (true) {
    errno = 0;
    const dirent* entry = readdir(folder.get());
    checked(entry == nullptr && errno != 0 ? -1 : 0, "list " + devices);
    if (entry == nullptr) return paths;
    const std::string_view name = entry->d_name;
    const std::string path = devices + "/" + entry->d_name;
    if ((name.starts_with("vd") || name.starts_with("sd")) &&
        read_up_to(open_or_refuse(path, O_RDONLY), kDiskImageMagic.size(), path) ==
            kDiskImageMagic) {
      paths.push_back(path);
    }
  }
}

// The host wrote the stream, and its digest cannot be checked before it is inflated. So a confined
// child does that, and can give back nothing but bytes.
std::string inflate_confined(std::string_view stream) {
  auto [output, input] = make_pipe();
  const pid_t child = checked(fork(), "start inflating");
  if (child == 0) {
    try {
      close_all_except({STDERR_FILENO, input.get()});
      confine(Task::kInflate);
      write_all(input.get(), initdata::gunzip(stream), "the document");
      _exit(0);
    } catch (const std::exception& error) {
      report(error.what());
    }
    _exit(1);
  }
  input = Descriptor();
  std::string document = read_up_to(output, initdata::kMaxDocumentSize, "the document");
  output = Descriptor();
  int status = 0;
  checked(waitpid(child, &status, 0), "wait for the document");
  if (status != 0) refuse("initdata_unreadable", "its gzip stream could not be inflated");
  return document;
}

std::string read_document(const std::string& path) {
  const Descriptor disk = open_or_refuse(path, O_RDONLY);
  const std::string start = read_up_to(disk, kDiskImageMagic.size() + sizeof(uint64_t), "the disk");
  ByteReader header(start);
  header.skip(kDiskImageMagic.size(), "the magic number");
  const auto size = header.little_endian<uint64_t>("the length");
  initdata::require_document_size(size);
  return inflate_confined(read_up_to(disk, size, "the disk"));
}

}  // namespace

bool may_have_policy(std::string_view document) {
  constexpr std::string_view kBlanks = " \t";
  const auto before = [&](size_t end, std::string_view skipped) {
    return end == 0 ? document.npos : document.find_last_not_of(skipped, end - 1);
  };
  // The key's dot needs quotes, and a key stands on one line with its "=".
  for (size_t sign = 0; (sign = document.find('=', sign + 1)) != document.npos;) {
    const size_t close = before(sign, kBlanks);
    if (close == document.npos || close == 0) continue;
    if (document[close] != '"' && document[close] != '\'') continue;
    const size_t open = document.rfind(document[close], close - 1);
    if (open == document.npos) continue;
    const std::string_view key = document.substr(open + 1, close - open - 1);
    const size_t lead = before(open, kBlanks);
    const bool starts_key =
        lead != document.npos && std::string_view("\n.{,").find(document[lead]) != document.npos;
    if (starts_key && (key == initdata::kPolicyKey || key.find('\\') != key.npos)) return true;
  }
  return false;
}

std::optional<MeasuredDisk> find_measured_disk(std::string_view launch_field,
                                               const std::string& devices) {
  const std::vector<std::string> paths = disks_with_magic(devices);
  if (paths.empty()) {
    if (launch_field.find_first_not_of('\0') == launch_field.npos) return std::nullopt;
    refuse("initdata_missing", "the hardware measured init-data, but no disk has any");
  }
  if (paths.size() > 1) refuse("initdata_repeated", "more than one disk has init-data");

  return within(paths[0], [&] {
    const std::string document = read_document(paths[0]);
    // The TOML names its algorithm, but a match under any of them shows that it was measured.
    for (const HashAlgorithm algorithm :
         {HashAlgorithm::kSha256, HashAlgorithm::kSha384, HashAlgorithm::kSha512}) {
      const auto field = static_cast<initdata::TeeField>(launch_field.size());
      if (initdata::fit_digest(digest(algorithm, document), field) == launch_field) {
        return MeasuredDisk{paths[0], document, may_have_policy(document)};
      }
    }
    refuse("initdata_mismatch",
           "this init-data is not what the hardware measured, " + to_hex(launch_field));
  });
}

}  // namespace verbatim::shim
