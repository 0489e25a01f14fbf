#include "review/page.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/escape.h"
#include "base/utf8.h"
#include "review/hunks.h"

namespace verbatim::review {
namespace {

constexpr size_t kWidth = 80;
constexpr size_t kLongestWord = 24;

std::string in_ascii(std::string_view bytes) {
  const std::string visible = printable(bytes);
  std::string text;
  for (std::string_view rest = visible; !rest.empty();) {
    const utf8::Character character = utf8::decode(rest);
    text += character.size == 1 ? std::string(1, rest.front())
                                : fmt::format("\\u{{{:x}}}", static_cast<uint32_t>(character.code));
    rest.remove_prefix(character.size);
  }
  return text;
}

// How much of `text` goes on a line with `room`. A break never falls in an escape, and where it can
// it falls after a comma, or before a space: one at a line's end would not show.
size_t break_in(std::string_view text, size_t room) {
  if (text.size() <= room) return text.size();
  size_t last = 0;
  size_t best = 0;
  for (size_t at = 0; at <= room;) {
    last = at;
    if (at > 0 && text[at - 1] != ' ' && (text[at] == ' ' || text[at - 1] == ',')) best = at;
    const std::string_view rest = text.substr(at, std::size("\\u{10ffff}") - 1);
    const size_t brace = rest.starts_with("\\u{") ? rest.find('}') : rest.npos;
    at += brace != rest.npos ? brace + 1 : rest.starts_with('\\') ? 2 : 1;
  }
  return best + kLongestWord > room ? best : last;
}

}  // namespace

void Page::write(std::string_view start, std::string_view text) {
  const std::string ascii = in_ascii(text);
  std::string margin(start);
  std::string_view rest = ascii;
  do {
    const size_t size = break_in(rest, kWidth - margin.size());
    text_.append(margin).append(rest.substr(0, size)) += '\n';
    rest.remove_prefix(size);
    margin = fmt::format("{:<4}|", start);
  } while (!rest.empty());
}

void Page::show(Mark mark, std::string_view text) {
  if (!heading_.empty()) {
    if (!text_.empty()) text_ += '\n';
    write("", std::exchange(heading_, ""));
  }
  write(std::string{static_cast<char>(mark), ' '}, text);
}

void Page::note(Mark mark, std::string_view label, std::optional<std::string_view> value) {
  if (mark != Mark::kRemoved && mark != Mark::kAdded) return;
  changes_.push_back({section_, mark, std::string(label), std::optional<std::string>(value)});
}

void Page::line(Mark mark, std::string_view text) {
  note(mark, text, std::nullopt);
  show(mark, text);
}

void Page::plain_value(Mark mark, std::string_view label, std::string_view text) {
  note(mark, label, text);
  show(mark, fmt::format("{}: {}", label, text));
}

void Page::value(Mark mark, std::string_view label, std::string_view bytes) {
  note(mark, label, bytes);
  const std::vector<std::string> lines = lines_in(bytes);
  if (lines.size() <= 1) return show(mark, fmt::format("{}: {}", label, quote(bytes)));
  show(mark, fmt::format("{}:", label));
  for (const std::string& part : lines) show(mark, "    " + quote(part));
}

void Page::append(const Page& other) {
  text_ += '\n' + other.text_;
  changes_.insert(changes_.end(), other.changes_.begin(), other.changes_.end());
}

std::string as_markdown(std::string_view text) {
  size_t longest = 2;
  size_t run = 0;
  for (const char c : text) longest = std::max(longest, run = c == '`' ? run + 1 : 0);
  return fmt::format("{0}diff\n{1}{0}\n", std::string(longest + 1, '`'), text);
}

}  // namespace verbatim::review
