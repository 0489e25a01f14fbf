#pragma once

#include <cstdint>
#include <string>

#include "base/digest.h"

namespace verbatim::verifier::boot {

struct FileDigest {
  std::string digest;
  uint64_t size = 0;
};

// Of a kernel or an initrd, which is never held in memory. Throws BadInput, naming the file.
FileDigest digest_of_file(HashAlgorithm algorithm, const std::string& path);

}  // namespace verbatim::verifier::boot
