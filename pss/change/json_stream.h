#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct gzFile_s;

namespace verbatim::pss {

// Cuts a file of any size, gzipped or not, into JSON objects and lists. They may be one to a line,
// spread over many, or joined without any break, as Firehose writes them. Throws BadInput.
class JsonStream {
 public:
  struct Piece {
    // One value, with whatever stands before it on its line. It has not been parsed, and may be
    // no JSON at all. Valid until the next call.
    std::string_view text;
    size_t line;  // Where it starts.
  };

  explicit JsonStream(const std::string& path);

  // Nothing at the end.
  std::optional<Piece> next();

 private:
  // Whether there is a byte `offset` bytes after the start of the current piece.
  bool has(size_t offset);
  size_t size_of_piece();

  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string buffer_;
  size_t at_ = 0;
  size_t line_ = 1;
};

}  // namespace verbatim::pss
