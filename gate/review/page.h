#pragma once

#include <string>
#include <string_view>

namespace verbatim::gate {

// The text of a review. Whatever it is given, the page is printable ASCII in lines of at most 80
// columns, and the start of each line is the page's own. So no text can pass for another line,
// by a newline, an escape sequence or a terminal's wrapping, and look-alike letters differ.
class Page {
 public:
  enum class Mark : char { kSame = ' ', kRemoved = '-', kAdded = '+', kRemark = '!' };

  // Starts a section. Its heading appears with its first line.
  void section(std::string_view heading) { heading_ = heading; }
  void line(Mark mark, std::string_view text);
  // A label and some bytes, quoted. Each of their lines gets a line.
  void value(Mark mark, std::string_view label, std::string_view bytes);

  const std::string& text() const { return text_; }

 private:
  void write(std::string_view start, std::string_view text);

  std::string heading_;
  std::string text_;
};

}  // namespace verbatim::gate
