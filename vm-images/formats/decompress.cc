// An initrd can join streams of different compressions. libarchive does not say where a stream
// ends, so each format's own library is used wherever the format has an end.

#include "vm-images/formats/decompress.h"

#include <archive.h>
#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/error.h"

namespace verbatim::image {
namespace {

using namespace std::literals;

constexpr uint64_t kMaxUnpackedSize = uint64_t{4} << 30;
constexpr size_t kBufferSize = 1 << 18;

[[noreturn]] void damaged(std::string_view cause) {
  throw BadInput("image_damaged", "the compressed stream is " + std::string(cause));
}

void append(const HostFile& output, std::string_view bytes) {
  const uint64_t size = output.size();
  if (size > kMaxUnpackedSize) {
    throw BadInput("image_too_large", "it unpacks to more than the limit of 4 GiB");
  }
  output.write(size, bytes);
}

// zlib's, liblzma's and libbz2's streams have the same four fields. `step` says whether it is done.
template <typename Stream, typename Step>
uint64_t pump(const HostFile& input, uint64_t offset, const HostFile& output, Stream& stream,
              const Step& step) {
  std::string in;
  std::string out(kBufferSize, '\0');
  while (true) {
    if (stream.avail_in == 0) {
      in = input.read(offset, kBufferSize);
      offset += in.size();
      stream.next_in = reinterpret_cast<decltype(stream.next_in)>(in.data());
      stream.avail_in = static_cast<unsigned>(in.size());
    }
    stream.next_out = reinterpret_cast<decltype(stream.next_out)>(out.data());
    stream.avail_out = kBufferSize;
    const bool is_done = step();
    append(output, {out.data(), kBufferSize - stream.avail_out});
    if (is_done) return offset - stream.avail_in;
    if (in.empty() && stream.avail_out == kBufferSize) damaged("cut short");
  }
}

uint64_t from_gzip(const HostFile& input, uint64_t offset, const HostFile& output) {
  z_stream stream = {};
  if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> closer(&stream, inflateEnd);
  return pump(input, offset, output, stream, [&] {
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status < 0 && status != Z_BUF_ERROR) damaged("corrupt");
    return status == Z_STREAM_END;
  });
}

uint64_t from_xz_or_lzma(const HostFile& input, uint64_t offset, const HostFile& output) {
  lzma_stream stream = LZMA_STREAM_INIT;
  if (lzma_auto_decoder(&stream, uint64_t{128} << 20, 0) != LZMA_OK) throw std::bad_alloc();
  const std::unique_ptr<lzma_stream, void (*)(lzma_stream*)> closer(&stream, lzma_end);
  return pump(input, offset, output, stream, [&] {
    const lzma_ret status = lzma_code(&stream, LZMA_RUN);
    if (status == LZMA_MEMLIMIT_ERROR) damaged("made for more than the limit of 128 MiB of memory");
    if (status > LZMA_STREAM_END && status != LZMA_BUF_ERROR) damaged("corrupt");
    return status == LZMA_STREAM_END;
  });
}

uint64_t from_bzip2(const HostFile& input, uint64_t offset, const HostFile& output) {
  bz_stream stream = {};
  if (BZ2_bzDecompressInit(&stream, 0, 0) != BZ_OK) throw std::bad_alloc();
  const std::unique_ptr<bz_stream, int (*)(bz_stream*)> closer(&stream, BZ2_bzDecompressEnd);
  return pump(input, offset, output, stream, [&] {
    const int status = BZ2_bzDecompress(&stream);
    if (status < 0) damaged("corrupt");
    return status == BZ_STREAM_END;
  });
}

uint64_t from_zstd(const HostFile& input, uint64_t offset, const HostFile& output) {
  const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> state(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!state) throw std::bad_alloc();
  struct {
    char* next_in;
    size_t avail_in;
    char* next_out;
    size_t avail_out;
  } stream = {};
  return pump(input, offset, output, stream, [&] {
    ZSTD_inBuffer in = {stream.next_in, stream.avail_in, 0};
    ZSTD_outBuffer out = {stream.next_out, stream.avail_out, 0};
    const size_t wanted = ZSTD_decompressStream(state.get(), &out, &in);
    if (ZSTD_isError(wanted) != 0) damaged("unreadable: "s + ZSTD_getErrorName(wanted));
    stream = {stream.next_in + in.pos, stream.avail_in - in.pos, nullptr, out.size - out.pos};
    return wanted == 0;
  });
}

// Linux's kind of LZ4 has no end mark, and libarchive has lzop read LZO. Both must come last.
uint64_t from_lz4_or_lzo(const HostFile& input, uint64_t offset, const HostFile& output) {
  const std::unique_ptr<archive, int (*)(archive*)> reader(archive_read_new(), archive_read_free);
  archive_read_support_filter_lz4(reader.get());
  archive_read_support_filter_lzop(reader.get());
  archive_read_support_format_raw(reader.get());
  const auto require = [&](la_ssize_t result) {
    const char* cause = archive_error_string(reader.get());
    if (result < 0) damaged("unreadable: "s + (cause == nullptr ? "corrupt" : cause));
    return static_cast<size_t>(result);
  };
  lseek(input.descriptor(), static_cast<off_t>(offset), SEEK_SET);
  require(archive_read_open_fd(reader.get(), input.descriptor(), kBufferSize));
  archive_entry* entry = nullptr;
  require(archive_read_next_header(reader.get(), &entry));
  if (archive_filter_code(reader.get(), 0) == ARCHIVE_FILTER_NONE) damaged("corrupt");
  std::string out(kBufferSize, '\0');
  while (const size_t size = require(archive_read_data(reader.get(), out.data(), out.size()))) {
    append(output, {out.data(), size});
  }
  return offset + static_cast<uint64_t>(archive_filter_bytes(reader.get(), -1));
}

struct Compression {
  std::string_view magic;  // As in Linux's lib/decompress.c.
  uint64_t (*decompress)(const HostFile&, uint64_t, const HostFile&);
};

constexpr std::array<Compression, 7> kCompressions = {{{"\x1F\x8B", from_gzip},
                                                       {"BZ", from_bzip2},
                                                       {"\x5D\0"sv, from_xz_or_lzma},
                                                       {"\xFD\x37", from_xz_or_lzma},
                                                       {"\x28\xB5", from_zstd},
                                                       {"\x02\x21", from_lz4_or_lzo},
                                                       {"\x89\x4C", from_lz4_or_lzo}}};

const Compression* compression_of(std::string_view start) {
  const auto* found = std::ranges::find(kCompressions, start.substr(0, 2), &Compression::magic);
  return found == kCompressions.end() ? nullptr : found;
}

}  // namespace

bool is_compressed(std::string_view start) { return compression_of(start) != nullptr; }

uint64_t decompress(const HostFile& input, uint64_t offset, const HostFile& output) {
  const Compression* compression = compression_of(input.read(offset, 2));
  if (compression == nullptr) {
    throw BadInput("image_damaged", "neither a cpio archive nor a compressed stream starts here");
  }
  return compression->decompress(input, offset, output);
}

}  // namespace verbatim::image
