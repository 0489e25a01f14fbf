#include "initdata/pack.h"

#include <fmt/core.h>

#include <cstdint>
#include <stdexcept>

#include "base/error.h"
#include "base/escape.h"
#include "base/text.h"
#include "base/utf8.h"
#include "initdata/toml/parser.h"

namespace verbatim::initdata {
namespace {

enum class Layout { kOneLine, kMultiLine };

// Whatever a reviewer could not see is escaped. That includes CR, which old agents would drop.
bool needs_escape(char32_t code, Layout layout) {
  if (layout == Layout::kMultiLine && (code == '\n' || code == '\t')) return false;
  return is_invisible(code);
}

bool fits_literal_string(std::string_view text) {
  if (text.find("'''") != text.npos || text.ends_with('\'')) return false;
  while (!text.empty()) {
    const utf8::Character character = utf8::decode(text);
    if (needs_escape(character.code, Layout::kMultiLine)) return false;
    text.remove_prefix(character.size);
  }
  return true;
}

// Uses only the escapes of TOML 1.0.
std::string escaped(std::string_view text, Layout layout) {
  std::string result;
  while (!text.empty()) {
    const utf8::Character character = utf8::decode(text);
    const auto code = static_cast<uint32_t>(character.code);
    if (code == '\r') {
      result += "\\r";
    } else if (needs_escape(code, layout)) {
      result += code > 0xFFFF ? fmt::format("\\U{:08X}", code) : fmt::format("\\u{:04X}", code);
    } else {
      if (code == '"' || code == '\\') result += '\\';
      result += text.substr(0, character.size);
    }
    text.remove_prefix(character.size);
  }
  return result;
}

// A parser drops the newline after the opening quotes, so one in the text survives.
std::string string_for(std::string_view text) {
  if (fits_literal_string(text)) return fmt::format("'''\n{}'''", text);
  return fmt::format("\"\"\"\n{}\"\"\"", escaped(text, Layout::kMultiLine));
}

// These bytes are about to be measured and trusted, so read them back first.
std::string checked(std::string document, const Entries& entries) {
  if (parse_document(document).data != entries) {
    throw std::logic_error("the packed document does not read back as its contents");
  }
  return document;
}

}  // namespace

std::string make_document(HashAlgorithm algorithm, const Entries& entries) {
  std::string document =
      fmt::format("version = \"{}\"\nalgorithm = \"{}\"\n\n[data]\n", kVersion, name_of(algorithm));
  for (const auto& entry : entries) {
    within("the key " + quote_start(entry.first), [&] { require_utf8(entry.first); });
    within("the value of " + quote_start(entry.first), [&] { require_utf8(entry.second); });
    require_document_size(document.size() + entry.second.size());
    document += fmt::format("\"{}\" = {}\n", escaped(entry.first, Layout::kOneLine),
                            string_for(entry.second));
  }
  return checked(std::move(document), entries);
}

std::string with_entry(std::string_view document, std::string_view key, std::string_view value) {
  Entries entries = parse_document(document).data;
  entries.at(std::string(key)) = value;
  const toml::Tree tree(document);
  const std::string_view old =
      tree.root().members.at("data")->members.at(std::string(key))->written;
  std::string result(document);
  result.replace(static_cast<size_t>(old.data() - document.data()), old.size(), string_for(value));
  return checked(std::move(result), entries);
}

}  // namespace verbatim::initdata
