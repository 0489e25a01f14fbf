#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace verbatim::initdata::toml {

// The first use of each kind of syntax that Kata's TOML readers do not all read alike.
struct Hazards {
  std::optional<size_t> crlf_in_string;
  std::optional<size_t> version_1_1_syntax;
  std::optional<size_t> lax_syntax;  // Which another reader refuses, whatever its version.
};

// A position in TOML text, and the parts of the grammar that carry no value.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  size_t offset() const { return offset_; }
  std::string_view rest() const { return text_.substr(offset_); }
  bool at_end() const { return offset_ == text_.size(); }
  // NUL at the end. No rule of the grammar takes a NUL.
  char peek() const { return at_end() ? '\0' : text_[offset_]; }

  std::string_view take(size_t size);
  template <typename Predicate>
  std::string_view take_while(Predicate wanted) {
    const size_t start = offset_;
    while (!at_end() && wanted(text_[offset_])) ++offset_;
    return text_.substr(start, offset_ - start);
  }
  bool skip(std::string_view token);
  void expect(std::string_view token);

  bool skip_newline() { return skip("\n") || skip("\r\n"); }
  void skip_spaces();
  void skip_spaces_and_comment();
  // Spaces, comments and newlines. True if there was a newline.
  bool skip_blank_lines();

  void note_crlf_in_string(size_t offset);
  void note_version_1_1_syntax(size_t offset);
  void note_lax_syntax(size_t offset);
  const Hazards& hazards() const { return hazards_; }

  // Each throws BadInput with the line and column.
  [[noreturn]] void fail(size_t offset, std::string_view cause,
                         std::string reason = "not_toml") const;
  [[noreturn]] void fail_expecting(std::string_view expected) const;

 private:
  std::string_view text_;
  size_t offset_ = 0;
  Hazards hazards_;
};

// What neither a comment nor a string may hold unescaped, a multi-line string's newlines aside.
inline bool is_control(char byte) {
  return (static_cast<unsigned char>(byte) < 0x20 && byte != '\t') || byte == 0x7F;
}

inline bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

inline bool is_bare_key_character(char byte) {
  return is_digit(byte) || (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
         byte == '-' || byte == '_';
}

}  // namespace verbatim::initdata::toml
