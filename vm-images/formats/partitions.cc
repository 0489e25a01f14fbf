#include "vm-images/formats/partitions.h"

#include <blkid/blkid.h>
#include <fmt/core.h>

#include <memory>

#include "base/process.h"

namespace verbatim::image {
namespace {

constexpr uint64_t kSectorSize = 512;
constexpr uint64_t kDaxHeaderSize = 2 << 20;

using Probe = std::unique_ptr<blkid_struct_probe, void (*)(blkid_probe)>;

Probe probe_of(const HostFile& disk, Extent extent) {
  Probe probe(blkid_new_probe(), blkid_free_probe);
  if (!probe ||
      blkid_probe_set_device(probe.get(), disk.descriptor(), static_cast<int64_t>(extent.start),
                             static_cast<int64_t>(extent.size)) != 0) {
    throw BadInput("image_damaged", "it is cut short");
  }
  return probe;
}

std::vector<Extent> table_at(const HostFile& disk, uint64_t offset) {
  if (offset >= disk.size()) return {};
  const Probe probe = probe_of(disk, {offset, disk.size() - offset});
  blkid_partlist list = blkid_probe_get_partitions(probe.get());
  std::vector<Extent> extents;
  for (int i = 0; list != nullptr && i < blkid_partlist_numof_partitions(list); ++i) {
    blkid_partition partition = blkid_partlist_get_partition(list, i);
    const Extent extent = {
        offset + static_cast<uint64_t>(blkid_partition_get_start(partition)) * kSectorSize,
        static_cast<uint64_t>(blkid_partition_get_size(partition)) * kSectorSize};
    if (i > 1 || blkid_partition_get_partno(partition) != i + 1 ||
        (i == 1 && extent.start < extents[0].end())) {
      throw BadInput("not_an_image",
                     "its partitions are not Kata's: first the root, and then at most a hash tree");
    }
    if (extent.size == 0 || extent.start > disk.size() ||
        extent.size > disk.size() - extent.start) {
      throw BadInput("image_damaged", fmt::format("it ends before partition {} does", i + 1));
    }
    extents.push_back(extent);
  }
  return extents;
}

// `table` is a disk whose own first byte is at `offset` of the image.
void move_partitions(const HostFile& table, uint64_t offset, const std::vector<Extent>& extents) {
  for (size_t number = extents.size(); number > 0; --number) {
    const Extent& extent = extents[number - 1];
    Program{.words = {"sfdisk", "--quiet", "--no-reread", "--no-tell-kernel", "--wipe=never",
                      "--wipe-partitions=never", "-N", std::to_string(number), table.path()},
            .input = fmt::format("{},{}\n", (extent.start - offset) / kSectorSize,
                                 extent.size / kSectorSize)}
        .output();
  }
}

}  // namespace

Partitions read_partitions(const HostFile& disk) {
  constexpr std::string_view kDaxMagic = "NVDIMM_PFN_INFO";
  const std::vector<Extent> outer = table_at(disk, 0);
  if (disk.read(4096, kDaxMagic.size()) != kDaxMagic) return {0, outer};
  // A guest sees the outer table on a virtio disk, and the inner one on NVDIMM.
  const std::vector<Extent> inner = table_at(disk, kDaxHeaderSize);
  if (inner.empty() || inner.size() != outer.size() || inner[0].start != outer[0].start) {
    throw BadInput("image_ambiguous", "its two partition tables do not name the same root");
  }
  return {kDaxHeaderSize, inner};
}

HostFile copy_tables(const HostFile& disk, const Partitions& wanted, uint64_t size,
                     const std::string& output, Workspace& workspace) {
  const auto changed_table = [&](const std::string& path, uint64_t offset) {
    HostFile table = HostFile::create(path);
    table.copy_from(disk, offset, wanted.extents.at(0).start - offset, 0);
    table.resize(size - offset);
    move_partitions(table, offset, wanted.extents);
    return table;
  };
  HostFile copy = changed_table(output, 0);
  if (const uint64_t offset = wanted.dax_header_size; offset > 0) {
    copy.copy_from(changed_table(workspace.new_path(), offset), 0, kSectorSize, offset);
  }
  return copy;
}

std::string content_of(const HostFile& disk, Extent extent) {
  const Probe probe = probe_of(disk, extent);
  const char* type = nullptr;
  const bool is_known = blkid_do_safeprobe(probe.get()) == 0 &&
                        blkid_probe_lookup_value(probe.get(), "TYPE", &type, nullptr) == 0;
  return is_known ? type : "";
}

}  // namespace verbatim::image
