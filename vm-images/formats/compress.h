#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "vm-images/host_file.h"

namespace verbatim::image {

// Appends one gzip member to a file, using every core. The bytes do not depend on how many there
// are. Kata's kernel takes no other compression. Each call throws BadInput.
class GzipWriter {
 public:
  explicit GzipWriter(const HostFile& output);

  void add(std::string_view bytes);
  void finish();

 private:
  void flush();

  const HostFile& output_;
  std::string pending_;
  uint32_t crc_ = 0;
  uint32_t size_ = 0;  // Modulo 4 GiB, as gzip stores it.
};

}  // namespace verbatim::image
