#pragma once

#include <fmt/core.h>

#include <concepts>
#include <cstddef>
#include <string_view>

#include "base/error.h"

namespace verbatim {

inline bool is_all_zero(std::string_view bytes) {
  return bytes.find_first_not_of('\0') == bytes.npos;
}

// A cursor over untrusted bytes. Each read names its field; one that runs past the end throws
// BadInput with that name and its offset.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes, size_t offset = 0) : rest_(bytes), offset_(offset) {}

  [[nodiscard]] std::string_view bytes(size_t size, std::string_view field) {
    if (size > rest_.size()) {
      throw BadInput("truncated", fmt::format("offset {:#x}: {} needs {} bytes, but {} are left",
                                              offset_, field, size, rest_.size()));
    }
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    offset_ += size;
    return taken;
  }

  template <std::unsigned_integral Integer>
  [[nodiscard]] Integer little_endian(std::string_view field) {
    const std::string_view taken = bytes(sizeof(Integer), field);
    Integer value = 0;
    for (size_t i = taken.size(); i-- > 0;) {
      value = static_cast<Integer>(value << 8 | static_cast<unsigned char>(taken[i]));
    }
    return value;
  }

  template <std::unsigned_integral Integer>
  [[nodiscard]] Integer big_endian(std::string_view field) {
    Integer value = 0;
    for (const char byte : bytes(sizeof(Integer), field)) {
      value = static_cast<Integer>(value << 8 | static_cast<unsigned char>(byte));
    }
    return value;
  }

  void skip(size_t size, std::string_view field) { static_cast<void>(bytes(size, field)); }

  // A cursor over a nested structure, whose offsets stay those of the whole input.
  [[nodiscard]] ByteReader nested(size_t size, std::string_view field) {
    const size_t start = offset_;
    return ByteReader(bytes(size, field), start);
  }

  void expect_end(std::string_view structure) const {
    if (rest_.empty()) return;
    throw BadInput("trailing_bytes", fmt::format("offset {:#x}: {} bytes follow the end of {}",
                                                 offset_, rest_.size(), structure));
  }

  size_t offset() const { return offset_; }
  size_t remaining() const { return rest_.size(); }

 private:
  std::string_view rest_;
  size_t offset_;
};

}  // namespace verbatim
