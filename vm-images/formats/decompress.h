#pragma once

#include <cstdint>
#include <string_view>

#include "vm-images/host_file.h"

namespace verbatim::image {

// Whether `start` begins a stream in a compression that Linux takes for an initrd.
bool is_compressed(std::string_view start);

// Appends to `output` the one stream at `offset`, and returns where it ends. Throws BadInput.
uint64_t decompress(const HostFile& input, uint64_t offset, const HostFile& output);

}  // namespace verbatim::image
