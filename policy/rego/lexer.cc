#include "policy/rego/lexer.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/escape.h"
#include "base/utf8.h"
#include "policy/rego/limits.h"
#include "policy/rego/number.h"

namespace verbatim::rego {
namespace {

// regorus reads one token before the agent raises its limit.
constexpr uint32_t kMaxColumnOfFirstToken = 1024;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) {}

  Token next() {
    skip_space();
    start_ = {at_, at_, line_};
    const Token::Kind kind = read_token();
    max_column_ = kMaxColumn;
    return {kind, {start_.begin, at_, start_.line}};
  }

 private:
  // A NUL ends the policy, as it does for regorus, even inside a comment.
  char peek(uint32_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }

  [[noreturn]] void fail(std::string message) const {
    syntax_error({at_, at_, line_}, std::move(message));
  }

  void advance(uint32_t columns = 1) {
    column_ += columns;
    if (column_ > max_column_) fail(fmt::format("the agent takes at most {} columns", max_column_));
    ++at_;
  }

  // As advance() for each byte that `is_part` takes. It takes no NUL.
  template <typename Test>
  void advance_while(Test is_part) {
    const std::string_view allowed = text_.substr(at_, max_column_ - column_);
    const auto count =
        static_cast<uint32_t>(std::ranges::find_if_not(allowed, is_part) - allowed.begin());
    at_ += count;
    column_ += count;
    if (is_part(peek())) advance();  // Which is beyond the last column, and fails.
  }

  // For text in which regorus counts a character, not a byte, as a column.
  void advance_layout() {
    if (peek() == '\n') {
      ++line_;
      column_ = 0;
    }
    advance(peek() == '\t' ? 4 : utf8::is_continuation(peek()) ? 0 : 1);
  }

  void skip_space() {
    while (true) {
      if (peek() == '#') {
        const std::string_view line = text_.substr(at_, text_.find('\n', at_) - at_);
        at_ += static_cast<uint32_t>(std::min(line.find('\0'), line.size()));
      } else if (peek() == '\r') {
        if (peek(1) != '\n') fail("a carriage return without a line feed");
        ++at_;
      } else if (peek() == ' ') {
        advance_while([](char c) { return c == ' '; });
      } else if (peek() == '\t' || peek() == '\n') {
        advance_layout();
      } else {
        return;
      }
    }
  }

  void skip_digits() {
    while (is_digit(peek())) advance();
  }

  Token::Kind read_token() {
    const char first = peek();
    if (first == '\0') return Token::Kind::kEnd;
    if (first == '"') return read_string();
    if (first == '`') return read_raw_string();
    if (is_digit(first) || ((first == '-' || first == '.') && is_digit(peek(1)))) {
      return read_number();
    }
    if (is_letter(first)) {
      advance_while([](char c) { return is_letter(c) || is_digit(c); });
      return Token::Kind::kName;
    }
    if (peek(1) == '=' && std::string_view(":<>=!").find(first) != std::string_view::npos) {
      advance();
    } else if (std::string_view("{}[]()+-*/%,;.&|:<>=").find(first) == std::string_view::npos) {
      const std::string_view rest = text_.substr(at_);
      fail("unexpected character " + quote(rest.substr(0, utf8::decode(rest).size)));
    }
    advance();
    return Token::Kind::kSymbol;
  }

  Token::Kind read_number() {
    advance();
    skip_digits();
    if (peek() == '.' && is_digit(peek(1))) {
      advance();
      skip_digits();
    }
    if (peek() == 'e' || peek() == 'E') {
      advance();
      if (peek() == '+' || peek() == '-') advance();
      skip_digits();
    }
    const std::string_view number = text_.substr(start_.begin, at_ - start_.begin);
    if (is_letter(peek()) || peek() == '.' || !is_json_number(number) ||
        !Number::from_json(number)) {
      syntax_error(start_, "not a valid number");
    }
    return Token::Kind::kNumber;
  }

  // The parser checks the escapes, when it decodes them.
  Token::Kind read_string() {
    advance();
    advance_while([](char c) { return c >= ' ' && c != '"' && c != '\\'; });
    for (bool escaped = false; escaped || peek() != '"'; advance()) {
      if (peek() == '\0' || peek() == '\n') syntax_error(start_, "this string is not closed");
      if (static_cast<unsigned char>(peek()) < 0x20) fail("a control character in a string");
      escaped = !escaped && peek() == '\\';
    }
    advance();
    return Token::Kind::kString;
  }

  Token::Kind read_raw_string() {
    advance();
    for (; peek() != '`'; advance_layout()) {
      if (peek() == '\0') syntax_error(start_, "this raw string is not closed");
    }
    advance();
    return Token::Kind::kRawString;
  }

  std::string_view text_;
  Location start_;
  uint32_t at_ = 0;
  uint32_t line_ = 1;
  uint32_t column_ = 1;
  uint32_t max_column_ = kMaxColumnOfFirstToken;
};

}  // namespace

std::vector<Token> tokenize(std::string_view text) {
  if (text.size() > kMaxPolicyBytes) {
    syntax_error({}, fmt::format("the agent takes at most {} bytes", kMaxPolicyBytes));
  }
  if (text.size() >= kMaxPolicyLines &&
      static_cast<size_t>(std::count(text.begin(), text.end(), '\n')) >= kMaxPolicyLines) {
    syntax_error({}, fmt::format("the agent takes at most {} lines", kMaxPolicyLines));
  }
  if (const auto invalid = utf8::find_invalid(text)) {
    syntax_error({static_cast<uint32_t>(*invalid)}, "not valid UTF-8");
  }
  Lexer lexer(text);
  std::vector<Token> tokens;
  tokens.reserve(text.size() / 4);  // About what a policy has.
  do {
    tokens.push_back(lexer.next());
  } while (tokens.back().kind != Token::Kind::kEnd);
  return tokens;
}

}  // namespace verbatim::rego
