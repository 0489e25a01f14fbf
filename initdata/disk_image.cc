#include "initdata/disk_image.h"

#include <cstdint>

#include "base/byte_reader.h"
#include "base/error.h"
#include "initdata/gzip.h"

namespace verbatim::initdata {

DiskImage read_disk_image(std::string_view image) {
  ByteReader reader(image);
  if (reader.bytes(kDiskImageMagic.size(), "the magic number") != kDiskImageMagic) {
    throw BadInput("not_disk_image", "offset 0x0: the disk does not start with \"initdata\"");
  }
  const auto length = reader.little_endian<uint64_t>("the length");
  const std::string_view stream = reader.bytes(length, "the gzip stream");
  return {gunzip(stream), image.substr(reader.offset())};
}

std::string make_disk_image(std::string_view document) {
  constexpr size_t kSectorSize = 512;
  const std::string stream = gzip(document);
  std::string image(kDiskImageMagic);
  for (unsigned shift = 0; shift < 64; shift += 8) {
    image += static_cast<char>(uint64_t{stream.size()} >> shift);
  }
  image += stream;
  image.resize((image.size() + kSectorSize - 1) / kSectorSize * kSectorSize, '\0');
  return image;
}

}  // namespace verbatim::initdata
