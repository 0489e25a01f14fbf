#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <utility>

#include "base/hex.h"

// Writing the structures that firmware and hardware hash.
namespace verbatim::verifier {

template <typename Integer>
std::string little_endian(Integer value) {
  std::string bytes;
  for (size_t i = 0; i < sizeof value; ++i) bytes += static_cast<char>(value >> (8 * i));
  return bytes;
}

// Zeros, with each field at its offset.
inline std::string lay_out(size_t size,
                           std::initializer_list<std::pair<size_t, std::string>> fields) {
  std::string bytes(size, '\0');
  for (const auto& [offset, field] : fields) bytes.replace(offset, field.size(), field);
  return bytes;
}

// EFI stores a GUID's first three groups backwards.
inline std::string efi_guid(std::string text) {
  std::erase(text, '-');
  std::string bytes = from_hex(text);
  for (const auto& [begin, end] : {std::pair(0, 4), {4, 6}, {6, 8}}) {
    std::reverse(bytes.begin() + begin, bytes.begin() + end);
  }
  return bytes;
}

}  // namespace verbatim::verifier
