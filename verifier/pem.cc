#include "verifier/pem.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "base/base64.h"
#include "base/error.h"
#include "base/text.h"
#include "base/utf8.h"

namespace verbatim::verifier {
namespace {

// Editors add marks and change encodings. No signature covers the armour, so that is harmless.
std::string as_utf8(std::string_view file) {
  try {
    return decode_text_file(file);
  } catch (const BadInput&) {
    return utf8::replace_invalid(file);
  }
}

// Removes the first line from `text`, and returns it without the blanks around it.
std::string_view take_line(std::string_view& text) {
  const auto is_break = [](char byte) { return byte == '\r' || byte == '\n'; };
  const auto end = static_cast<size_t>(std::ranges::find_if(text, is_break) - text.begin());
  std::string_view line = text.substr(0, end);
  text.remove_prefix(end);
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  // Joining files leaves their byte order marks in the middle.
  if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
  return utf8::trim(line);
}

std::optional<std::string_view> label_begun_by(std::string_view line) {
  if (!line.starts_with("-----BEGIN ")) return std::nullopt;
  for (const std::string_view label : {kPemCertificate, kPemCrl}) {
    if (line == fmt::format("-----BEGIN {}-----", label)) return label;
  }
  return std::nullopt;
}

}  // namespace

std::vector<PemBlock> read_pem(std::string_view file) {
  const std::string text = as_utf8(file);
  std::vector<PemBlock> blocks;
  size_t line_number = 0;
  for (std::string_view rest = text; !rest.empty();) {
    ++line_number;
    const auto label = label_begun_by(take_line(rest));
    if (!label) continue;
    const size_t first_line = line_number;
    const std::string end = fmt::format("-----END {}-----", *label);
    within(fmt::format("the block at line {}", first_line), [&] {
      std::string base64;
      while (!rest.empty()) {
        ++line_number;
        const std::string_view line = take_line(rest);
        if (line == end) {
          return blocks.push_back({std::string(*label), from_base64(base64), first_line});
        }
        if (line.starts_with("-----")) break;
        base64 += line;
      }
      throw BadInput("pem_unterminated", "it does not end with " + end + " on a line of its own");
    });
  }
  return blocks;
}

}  // namespace verbatim::verifier
