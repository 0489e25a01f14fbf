#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace verbatim::review {

// The text of a review. Whatever it is given, the page is printable ASCII in lines of at most 80
// columns, and the start of each line is the page's own. So no text can pass for another line,
// by a newline, an escape sequence or a terminal's wrapping, and look-alike letters differ.
class Page {
 public:
  enum class Mark : char { kSame = ' ', kRemoved = '-', kAdded = '+', kRemark = '!' };

  // A line that is removed or added, as it was given.
  struct Change {
    std::string section;
    Mark mark;
    std::string label;
    std::optional<std::string> value;
  };

  // Starts a section. Its heading appears with its first line.
  void section(std::string_view heading) { section_ = heading_ = heading; }
  void line(Mark mark, std::string_view text);
  // A label and some bytes, quoted. Each of their lines gets a line.
  void value(Mark mark, std::string_view label, std::string_view bytes);
  // The same for a value that is safe as it is, such as JSON.
  void plain_value(Mark mark, std::string_view label, std::string_view text);
  // More about the line before, which is no change by itself.
  void aside(Mark mark, std::string_view text) { show(mark, text); }
  void append(const Page& other);

  const std::string& text() const { return text_; }
  const std::vector<Change>& changes() const { return changes_; }

 private:
  void note(Mark mark, std::string_view label, std::optional<std::string_view> value);
  void show(Mark mark, std::string_view text);
  void write(std::string_view start, std::string_view text);

  std::string section_;
  std::string heading_;  // Until it is shown.
  std::string text_;
  std::vector<Change> changes_;
};

// A page's text for a pull request, where none of it can act as markup.
std::string as_markdown(std::string_view text);

}  // namespace verbatim::review
