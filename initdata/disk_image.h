#pragma once

#include <string>
#include <string_view>

namespace verbatim::initdata {

// The disk from which the agent reads init-data: this magic, a 64-bit little-endian length, a gzip
// stream of that length, and zeros to the end of the sector.
inline constexpr std::string_view kDiskImageMagic = "initdata";

struct DiskImage {
  std::string document;
  // What follows the stream. The agent never reads it, and it is not measured.
  std::string_view padding;
};

// Throws BadInput: not_disk_image, truncated, or the reasons of gunzip().
DiskImage read_disk_image(std::string_view image);

std::string make_disk_image(std::string_view document);

}  // namespace verbatim::initdata
