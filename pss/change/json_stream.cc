#include "pss/change/json_stream.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"

namespace verbatim::pss {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

[[noreturn]] void refuse(const std::string& cause) {
  throw BadInput("cannot_read", "cannot read: " + cause);
}

}  // namespace

JsonStream::JsonStream(const std::string& path)
    : file_(path == "-" ? gzdopen(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "rb")
                        : gzopen(path.c_str(), "rbe"),
            gzclose) {
  if (!file_) refuse(std::generic_category().message(errno));
  has(1);
  if (buffer_.starts_with("\xFF\xFE") || buffer_.starts_with("\xFE\xFF")) {
    throw BadInput("audit_log", "this is UTF-16; save it as UTF-8");
  }
  // Firehose does that when it is told to compress what CloudWatch already has.
  if (buffer_.starts_with("\x1F\x8B")) {
    throw BadInput("audit_log", "this is gzipped twice; pipe it through gunzip");
  }
}

bool JsonStream::has(size_t offset) {
  while (at_ + offset >= buffer_.size()) {
    if (offset > kMaxFileSize) {
      refuse(fmt::format("the JSON value from line {} is over 64 MiB; export JSON Lines", line_));
    }
    buffer_.erase(0, std::exchange(at_, 0));
    std::array<char, 65536> block;
    const int size = gzread(file_.get(), block.data(), block.size());
    int code = Z_OK;
    const char* message = gzerror(file_.get(), &code);
    if (size < 0 || code != Z_OK) refuse(printable(message));
    if (size == 0) return false;
    buffer_.append(block.data(), static_cast<size_t>(size));
  }
  return true;
}

// A piece also ends with a line that cannot go on, so that the parser names the fault there.
size_t JsonStream::size_of_piece() {
  size_t depth = 0;
  bool in_string = false;
  bool is_escaped = false;
  size_t size = 0;
  while (has(size)) {
    const char byte = buffer_[at_ + size++];
    if (byte == '\n' && (in_string || depth == 0)) break;
    if (in_string) {
      in_string = is_escaped || byte != '"';
      is_escaped = !is_escaped && byte == '\\';
    } else if (byte == '"') {
      in_string = true;
    } else if (byte == '{' || byte == '[') {
      ++depth;
    } else if (byte == '}' || byte == ']') {
      if (depth <= 1) break;
      --depth;
    }
  }
  return size;
}

std::optional<JsonStream::Piece> JsonStream::next() {
  // Files that were joined with `cat` each bring their own mark.
  if (has(2) && buffer_.compare(at_, kByteOrderMark.size(), kByteOrderMark) == 0) {
    at_ += kByteOrderMark.size();
  }
  const size_t size = size_of_piece();
  if (size == 0) return std::nullopt;
  const Piece piece{std::string_view(buffer_).substr(at_, size), line_};
  at_ += size;
  line_ += static_cast<size_t>(std::ranges::count(piece.text, '\n'));
  return piece;
}

}  // namespace verbatim::pss
