#include "agent-shim/mask.h"

#include <set>

#include "agent-shim/environment.h"
#include "agent-shim/system.h"
#include "base/utf8.h"

namespace verbatim::shim {
namespace {

// The character that takes a whitespace character's place. It must be no whitespace, have the same
// size in UTF-8, differ for each, and be unlikely in a name or on a PATH. So each is moved into an
// unusual range of its own size.
char32_t mask_of(char32_t space) {
  if (space == ' ') return 0x1F;       // One byte: the last control character.
  if (space < 0x80) return space + 5;  // U+0009 to U+000D become the controls U+000E to U+0012.
  if (space < 0x800) return space + 0x100;  // Two bytes: U+0085 and U+00A0 become rare letters.
  return space + 0xB000;  // Three bytes: U+1680 to U+3000 become U+C680 to U+E000.
}

void mask_character(std::string& text, size_t at) {
  const utf8::Character character = utf8::decode(std::string_view(text).substr(at));
  if (!utf8::is_white_space(character.code)) return;
  std::string mask;
  utf8::append(mask, mask_of(character.code));
  text.replace(at, character.size, mask);
}

// A trim stops at the first character that is no whitespace, so one at each end is enough.
std::string mask_edges(std::string_view part) {
  std::string text(part);
  if (text.empty()) return text;
  size_t last = text.size() - 1;
  while (last > 0 && utf8::is_continuation(text[last])) --last;
  mask_character(text, 0);
  mask_character(text, last);
  return text;
}

std::string block_of(const std::vector<std::string>& entries) {
  std::string block;
  for (const std::string& entry : entries) block.append(entry).push_back('\0');
  return block;
}

}  // namespace

MaskedEnvironment::MaskedEnvironment(std::span<const std::string> entries)
    : approved_(exact_environment(entries)) {
  std::set<std::string> names;
  for (const std::string_view entry : approved_) {
    const std::string name = mask_edges(name_of(entry));
    if (!names.insert(name).second) {
      refuse("env_mask_collision",
             "two names in the environment differ only where one has "
             "whitespace at its edge and the other that whitespace's mask");
    }
    masked_.push_back(name + "=" + mask_edges(entry.substr(name.size() + 1)));
  }
}

std::optional<std::string> MaskedEnvironment::unmask(std::string_view block,
                                                     bool agent_adds_home) const {
  const std::string expected = block_of(masked_);
  if (!block.starts_with(expected)) return std::nullopt;
  const std::string_view rest = block.substr(expected.size());
  const bool is_home = rest.starts_with("HOME=") && rest.find('\0') == rest.size() - 1;
  if (agent_adds_home && !has_home(approved_) ? !is_home : !rest.empty()) return std::nullopt;
  return block_of(approved_).append(rest);
}

}  // namespace verbatim::shim
