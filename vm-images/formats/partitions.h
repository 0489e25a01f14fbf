#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "vm-images/host_file.h"

namespace verbatim::image {

struct Extent {
  uint64_t start = 0;
  uint64_t size = 0;

  uint64_t end() const { return start + size; }
  bool operator==(const Extent&) const = default;
};

// Where a disk image keeps what. Offsets are bytes from the start of the file.
struct Partitions {
  // Kata can put 2 MiB in front of a disk, with a second table and a header for NVDIMM.
  uint64_t dax_header_size = 0;
  // The root, and perhaps its hash tree. Empty for a file system without a table.
  std::vector<Extent> extents;
};

// Throws BadInput for a table that Kata would not boot, or that leaves the file.
Partitions read_partitions(const HostFile& disk);

// A disk of `size` bytes at `output`, with `disk`'s tables changed to `wanted`, and empty extents.
HostFile copy_tables(const HostFile& disk, const Partitions& wanted, uint64_t size,
                     const std::string& output, Workspace& workspace);

// blkid's name for the content, such as "ext4". Empty if it knows none.
std::string content_of(const HostFile& disk, Extent extent);

}  // namespace verbatim::image
