// As in pigz: each part is deflated by itself and ends on a byte, so that the parts join into one
// stream. Several members would not do, since Linux needs each to end between two files.

#include "vm-images/formats/compress.h"

#include <zlib.h>

#include <memory>
#include <stdexcept>

#include "base/parallel.h"

namespace verbatim::image {
namespace {

using namespace std::literals;

constexpr size_t kPartSize = size_t{1} << 19;
constexpr size_t kBatchSize = 32 * kPartSize;
// RFC 1952's header, with no name or time, and RFC 1951's empty last block.
constexpr std::string_view kHeader = "\x1F\x8B\x08\0\0\0\0\0\x04\x03"sv;
constexpr std::string_view kLastBlock = "\x03\0"sv;

struct Part {
  std::string deflated;
  uLong crc;
  uInt size;
};

Part deflate_part(std::string_view bytes) {
  z_stream stream = {};
  // Higher levels save a tenth, in thrice the time.
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> closer(&stream, deflateEnd);
  std::string deflated(2 * bytes.size() + 64, '\0');
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(deflated.data());
  stream.avail_out = static_cast<uInt>(deflated.size());
  const uLong crc = crc32(0, stream.next_in, stream.avail_in);
  if (deflate(&stream, Z_SYNC_FLUSH) != Z_OK || stream.avail_out == 0) {
    throw std::logic_error("zlib did not deflate all of a part");
  }
  return {deflated.substr(0, stream.total_out), crc, static_cast<uInt>(bytes.size())};
}

}  // namespace

GzipWriter::GzipWriter(const HostFile& output) : output_(output) {
  output_.write(output_.size(), kHeader);
}

void GzipWriter::add(std::string_view bytes) {
  pending_ += bytes;
  if (pending_.size() >= kBatchSize) flush();
}

void GzipWriter::flush() {
  const std::string_view bytes = pending_;
  in_parallel(
      (bytes.size() + kPartSize - 1) / kPartSize,
      [&](size_t index) { return deflate_part(bytes.substr(index * kPartSize, kPartSize)); },
      [&](const Part& part) {
        output_.write(output_.size(), part.deflated);
        crc_ = static_cast<uint32_t>(crc32_combine(crc_, part.crc, part.size));
        size_ += part.size;
      });
  pending_.clear();
}

void GzipWriter::finish() {
  flush();
  std::string end(kLastBlock);
  for (const uint32_t number : {crc_, size_}) {
    for (int shift = 0; shift < 32; shift += 8) end += static_cast<char>(number >> shift);
  }
  output_.write(output_.size(), end);
}

}  // namespace verbatim::image
