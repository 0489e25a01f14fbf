#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <utility>

namespace verbatim::verifier::simulator {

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

}  // namespace verbatim::verifier::simulator
