#include "agent-shim/measured_disk.h"

#include <dirent.h>
#include <fcntl.h>

#include <memory>
#include <vector>

#include "agent-shim/system.h"
#include "base/byte_reader.h"
#include "base/descriptor.h"
#include "base/hex.h"
#include "initdata/disk_image.h"
#include "initdata/document.h"
#include "initdata/gzip.h"
#include "initdata/tee_field.h"

namespace verbatim::shim {
namespace {

// Fewer bytes if the disk ends or fails.
std::string read_at(const std::string& path, off_t offset, size_t size) {
  const Descriptor disk(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string bytes(size, '\0');
  bytes.resize(
      static_cast<size_t>(std::max<ssize_t>(pread(disk.get(), bytes.data(), size, offset), 0)));
  return bytes;
}

std::vector<std::string> disks_with_magic(const std::string& devices) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(devices.c_str()), closedir);
  checked(folder ? 0 : -1, "list " + devices);
  std::vector<std::string> paths;
  while (const dirent* entry = readdir(folder.get())) {
    const std::string_view name = entry->d_name;
    const std::string path = devices + "/" + entry->d_name;
    if ((name.starts_with("vd") || name.starts_with("sd")) &&
        read_at(path, 0, initdata::kDiskImageMagic.size()) == initdata::kDiskImageMagic) {
      paths.push_back(path);
    }
  }
  return paths;
}

std::string read_document(const std::string& path) {
  const std::string length = read_at(path, initdata::kDiskImageMagic.size(), sizeof(uint64_t));
  const auto size = ByteReader(length).little_endian<uint64_t>("the length");
  initdata::require_document_size(size);
  return initdata::gunzip(read_at(path, initdata::kDiskImageMagic.size() + sizeof(uint64_t), size));
}

}  // namespace

std::optional<MeasuredDisk> find_measured_disk(std::string_view launch_field,
                                               const std::string& devices) {
  const std::vector<std::string> paths = disks_with_magic(devices);
  if (paths.empty()) {
    if (launch_field.find_first_not_of('\0') == launch_field.npos) return std::nullopt;
    refuse("initdata_missing", "the hardware measured init-data, but no disk has any");
  }
  if (paths.size() > 1) refuse("initdata_repeated", "more than one disk has init-data");

  return within(paths[0], [&] {
    MeasuredDisk disk{paths[0], read_document(paths[0])};
    const auto is_measured_by = [&](HashAlgorithm algorithm) {
      const auto field = static_cast<initdata::TeeField>(launch_field.size());
      return initdata::fit_digest(digest(algorithm, disk.document), field) == launch_field;
    };
    // The TOML names its algorithm, but is parsed only once it is known to be the measured one.
    if (is_measured_by(HashAlgorithm::kSha256) || is_measured_by(HashAlgorithm::kSha384) ||
        is_measured_by(HashAlgorithm::kSha512)) {
      const initdata::Document parsed = initdata::parse_document(disk.document);
      disk.has_policy = parsed.data.contains(initdata::kPolicyKey);
      if (is_measured_by(parsed.algorithm)) return disk;
    }
    refuse("initdata_mismatch",
           "this init-data is not what the hardware measured, " + to_hex(launch_field));
  });
}

}  // namespace verbatim::shim
