#include "initdata/toml/scanner.h"

#include <fmt/core.h>

#include <utility>

#include "base/error.h"
#include "base/escape.h"
#include "base/utf8.h"

namespace verbatim::initdata::toml {

std::string_view Scanner::take(size_t size) {
  const std::string_view taken = text_.substr(offset_, size);
  offset_ += taken.size();
  return taken;
}

bool Scanner::skip(std::string_view token) {
  if (!rest().starts_with(token)) return false;
  offset_ += token.size();
  return true;
}

void Scanner::expect(std::string_view token) {
  if (!skip(token)) fail_expecting(quote(token));
}

void Scanner::skip_spaces() {
  take_while([](char byte) { return byte == ' ' || byte == '\t'; });
}

void Scanner::skip_spaces_and_comment() {
  skip_spaces();
  if (skip("#")) take_while([](char byte) { return !is_control(byte); });
}

bool Scanner::skip_blank_lines() {
  bool any = false;
  for (skip_spaces_and_comment(); skip_newline(); skip_spaces_and_comment()) any = true;
  return any;
}

void Scanner::note_crlf_in_string(size_t offset) {
  if (!hazards_.crlf_in_string) hazards_.crlf_in_string = offset;
}

void Scanner::note_lax_syntax(size_t offset) {
  if (!hazards_.lax_syntax) hazards_.lax_syntax = offset;
}

void Scanner::note_version_1_1_syntax(size_t offset) {
  if (!hazards_.version_1_1_syntax) hazards_.version_1_1_syntax = offset;
}

void Scanner::fail(size_t offset, std::string_view cause, std::string reason) const {
  throw BadInput(std::move(reason), fmt::format("{}: not valid init-data TOML: {}",
                                                line_and_column(text_, offset), cause));
}

void Scanner::fail_expecting(std::string_view expected) const {
  const std::string found =
      at_end() ? "the end" : quote(rest().substr(0, utf8::decode(rest()).size));
  fail(offset_, fmt::format("expected {}, found {}", expected, found));
}

}  // namespace verbatim::initdata::toml
