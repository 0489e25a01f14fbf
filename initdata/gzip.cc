#include "initdata/gzip.h"

#define ZLIB_CONST
#include <fmt/core.h>
#include <zlib.h>

#include <array>
#include <memory>
#include <new>
#include <stdexcept>

#include "base/error.h"
#include "base/escape.h"
#include "initdata/document.h"

namespace verbatim::initdata {
namespace {

// Adding 16 selects the gzip wrapper, and no other.
constexpr int kGzipWindowBits = MAX_WBITS + 16;

using StreamCloser = std::unique_ptr<z_stream, int (*)(z_stream*)>;

void set_input(z_stream& stream, std::string_view bytes) {
  // zlib counts in 32 bits. Deflate adds far less than this margin to what it cannot compress.
  require_document_size(bytes.size() / 2);
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
}

// Runs inflate or deflate for one buffer's worth of output.
int step(int (*code)(z_stream*, int), z_stream& stream, int flush, std::string& output) {
  std::array<char, 16384> buffer;
  stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
  stream.avail_out = buffer.size();
  const int status = code(&stream, flush);
  output.append(buffer.data(), buffer.size() - stream.avail_out);
  stream.next_out = nullptr;
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
  return status;
}

}  // namespace

std::string gzip(std::string_view bytes) {
  constexpr int kDefaultMemoryLevel = 8;
  constexpr int kUnknownSystem = 255;
  z_stream stream = {};
  if (deflateInit2(&stream, Z_BEST_COMPRESSION, Z_DEFLATED, kGzipWindowBits, kDefaultMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const StreamCloser closer(&stream, deflateEnd);
  gz_header header = {.os = kUnknownSystem};
  set_input(stream, bytes);
  std::string compressed;
  int status = deflateSetHeader(&stream, &header);
  while (status == Z_OK) status = step(deflate, stream, Z_FINISH, compressed);
  if (status != Z_STREAM_END) throw std::runtime_error("zlib failed to compress");
  return compressed;
}

std::string gunzip(std::string_view stream) {
  if (!is_gzip(stream)) {
    throw BadInput("not_gzip", "expected a gzip stream, found " + quote(stream.substr(0, 16)));
  }
  z_stream state = {};
  if (inflateInit2(&state, kGzipWindowBits) != Z_OK) throw std::bad_alloc();
  const StreamCloser closer(&state, inflateEnd);
  set_input(state, stream);
  std::string bytes;
  int status = Z_OK;
  while (status == Z_OK) {
    status = step(inflate, state, Z_NO_FLUSH, bytes);
    require_document_size(bytes.size());
  }

  const auto refuse = [&](const char* reason, std::string_view cause) {
    return BadInput(reason, fmt::format("gzip offset {:#x}: {}", state.total_in, cause));
  };
  if (status == Z_BUF_ERROR) throw refuse("gzip_truncated", "the stream is cut short");
  if (status != Z_STREAM_END) {
    throw refuse("gzip_corrupt", fmt::format("the stream is corrupt ({})",
                                             state.msg != nullptr ? state.msg : zError(status)));
  }
  const std::string_view rest = stream.substr(state.total_in);
  if (is_gzip(rest)) {
    throw refuse("gzip_members",
                 "a second member follows; Kata's Go shim joins it to the first and its Rust parts "
                 "drop it, so there is no single digest");
  }
  if (!rest.empty()) {
    throw refuse("gzip_trailing_bytes",
                 fmt::format("{} bytes follow the stream; Kata's Go shim refuses them and its Rust "
                             "parts ignore them",
                             rest.size()));
  }
  return bytes;
}

}  // namespace verbatim::initdata
