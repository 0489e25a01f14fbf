// A terminal breaks a long line at its width, and a copy then loses the spaces at each end of line.
// So if most lines have one width, a shorter one has lost just what it lacks. Other programs break
// at a space and drop it, and then nothing tells how many there were.
//
// The request itself checks the result: outside its strings, regorus prints one space after each
// comma and colon, and no other. If one is out of place, the strings cannot be trusted either.

#include "policy/explain/copied_text.h"

#include <algorithm>
#include <map>
#include <optional>
#include <span>

#include "base/utf8.h"

namespace verbatim::policy {
namespace {

constexpr size_t kLeastFullLines = 3;
constexpr size_t kMaxLostSpaces = 64;
constexpr size_t kSample = 24;  // Of the first lines. Later ones may be other messages.

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  for (size_t at = 0; at <= text.size();) {
    const size_t end = std::min(text.find('\n', at), text.size());
    std::string_view& line = lines.emplace_back(text.substr(at, end - at));
    if (line.ends_with('\r')) line.remove_suffix(1);
    at = end + 1;
  }
  return lines;
}

size_t width_of(std::string_view line) {
  return line.size() - static_cast<size_t>(std::ranges::count_if(line, utf8::is_continuation));
}

// The lines that were broken, without the last.
std::span<const std::string_view> sample_of(const std::vector<std::string_view>& lines) {
  const size_t count = lines.size() - (lines.size() > 1 && lines.back().empty() ? 2 : 1);
  return std::span(lines).first(std::min(count, kSample));
}

// An indent or a quoting mark that the first line shares is no part of the message.
void remove_margin(std::vector<std::string_view>& lines) {
  std::string_view margin = lines[0].substr(0, lines[0].find_first_not_of(kFiller));
  for (const std::string_view line : std::span(lines).first(sample_of(lines).size() + 1)) {
    margin = {margin.begin(), std::ranges::mismatch(margin, line).in1};
  }
  for (std::string_view& line : lines) {
    if (line.starts_with(margin)) line.remove_prefix(margin.size());
  }
}

// Whether each break has something that may have been added: an indent after it, or padding before.
bool has_filler(const std::vector<std::string_view>& lines) {
  const auto broken = sample_of(lines);
  const auto is_indented = [](std::string_view line) { return line.find_first_of(kFiller) == 0; };
  const auto is_padded = [&](std::string_view line) {
    return line.ends_with(' ') && width_of(line) == width_of(broken[0]);
  };
  return std::ranges::all_of(std::span(lines).subspan(1, broken.size()), is_indented) ||
         std::ranges::all_of(broken, is_padded);
}

// The width of a terminal, if the first lines show one.
std::optional<size_t> terminal_width(const std::vector<std::string_view>& lines) {
  std::map<size_t, size_t> counts;
  size_t widest = 0;
  size_t best = 0;
  size_t best_width = 0;
  for (size_t i = 0; i + 1 < lines.size() && i < kSample; ++i) {
    const size_t width = width_of(lines[i]);
    if (utf8::is_ascii(lines[i])) widest = std::max(widest, width);
    ++counts[width];
    // Text that is broken at spaces has few lines of full width.
    if (counts[widest] > best && 3 * counts[widest] >= 2 * (i + 1)) {
      best = counts[widest];
      best_width = widest;
    }
  }
  return best >= kLeastFullLines ? std::optional(best_width) : std::nullopt;
}

}  // namespace

std::string without_colours(std::string_view text) {
  std::string plain;
  for (size_t at = 0; (at = text.find('\x1B')) != text.npos;) {
    plain += text.substr(0, at);
    text.remove_prefix(at + 1);
    // ECMA-48: a control sequence, a command string, or another escape.
    const char kind = text.empty() ? '\0' : text[0];
    size_t end = 0;
    if (kind == ']') {
      end = text.find_first_of("\a\x1B\n");
      if (end != text.npos && text[end] == '\a') ++end;
    } else {
      const char last_inside = kind == '[' ? '?' : '/';
      end = kind == '[' ? 1 : 0;
      while (end < text.size() && text[end] >= ' ' && text[end] <= last_inside) ++end;
      if (end < text.size() && text[end] > last_inside && text[end] <= '~') ++end;
    }
    text.remove_prefix(std::min(end, text.size()));
  }
  return plain.append(text);
}

Joined join_wrapped(std::string_view text, size_t start) {
  std::vector<std::string_view> lines = lines_of(text);
  remove_margin(lines);
  const bool is_filled = has_filler(lines);
  const std::optional<size_t> width = terminal_width(lines);
  const auto any_line = [&](size_t first, const auto& holds) {
    return std::any_of(lines.begin() + static_cast<ptrdiff_t>(first),
                       lines.end() - (first == 0 ? 1 : 0), holds);
  };
  const bool keeps_last_spaces =
      any_line(0, [](std::string_view line) { return line.ends_with(' '); });
  const bool keeps_first_spaces =
      any_line(1, [](std::string_view line) { return line.starts_with(' '); });
  Joined joined;
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string_view line = lines[i];
    const auto offset = static_cast<size_t>(line.data() - text.data());
    if (offset + line.size() < start) continue;
    joined.text += line.substr(start > offset ? start - offset : 0);
    if (i + 1 == lines.size()) break;
    const size_t own = width_of(line);
    bool is_certain = width ? own == *width : keeps_last_spaces && line.ends_with(' ');
    if (width && own < *width && *width - own <= kMaxLostSpaces && !line.ends_with(' ')) {
      // A wide character also leaves a line short, and so does a space that is lost at its start.
      is_certain = utf8::is_ascii(line) && keeps_first_spaces;
      if (!is_certain && !joined.breaks.empty()) joined.breaks.back().is_certain = false;
      if (utf8::is_ascii(line)) joined.text.append(*width - own, ' ');
    }
    joined.breaks.push_back({joined.text.size(), is_certain && !is_filled});
  }
  return joined;
}

bool is_intact(const Joined& joined, size_t begin, size_t quotings) {
  const std::string& text = joined.text;
  auto next = std::ranges::upper_bound(joined.breaks, begin, {}, &Joined::Break::offset);
  bool in_string = false;
  bool has_break_in_string = false;
  bool is_spaced_as_printed = true;
  size_t backslashes = 0;
  size_t depth = 0;
  for (size_t at = begin; at < text.size(); ++at) {
    for (; next != joined.breaks.end() && next->offset == at; ++next) {
      if (in_string && !next->is_certain) return false;
      has_break_in_string |= in_string;
    }
    const char byte = text[at];
    // Each quoting makes 2n + 1 of the n backslashes before a quote.
    if (byte == '"' && ((backslashes + 1) >> quotings) % 2 == 1) in_string = !in_string;
    backslashes = byte == '\\' ? backslashes + 1 : 0;
    if (in_string || at == begin) {
      depth += at == begin ? 1 : 0;
      continue;
    }
    const bool is_space_due = byte != '"' && (text[at - 1] == ',' || text[at - 1] == ':');
    is_spaced_as_printed &= (byte == ' ') == is_space_due;
    depth += byte == '{' ? 1 : 0;
    if (byte == '}' && --depth == 0) break;
  }
  return is_spaced_as_printed || !has_break_in_string;
}

}  // namespace verbatim::policy
