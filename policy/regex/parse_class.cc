// class = "[" "^"? union (("&&" | "--" | "~~") union)* "]"
// union = (class | "[:" "^"? name ":]" | item | item "-" item)*
//
// The operators have equal rank and apply from left to right. At the very start of a class, "]" or
// any number of "-" stand for themselves, and cannot begin a range.

#include "policy/regex/parse_class.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "policy/regex/named_class.h"
#include "policy/regex/parse_escape.h"

namespace verbatim::regex {
namespace {

CharClass range(char32_t first, char32_t last) { return CharClass(CodeSet{{first, last}}); }

// With an unknown name, [:name:] is an ordinary nested class.
std::optional<CharClass> parse_ascii_class(Cursor& cursor) {
  constexpr size_t kLongest = std::string_view("xdigit:]").size();
  Cursor ahead = cursor;
  if (!ahead.take_if("[:")) return std::nullopt;
  const bool negated = ahead.take_if("^");
  const std::string_view start = ahead.rest().substr(0, kLongest);
  const std::string_view name = start.substr(0, start.find(':'));
  std::optional<CodeSet> members = ascii_class(name);
  if (!members || !ahead.take_if(name) || !ahead.take_if(":]")) return std::nullopt;
  cursor = ahead;
  return apply_flags(CharClass(std::move(*members)), negated, cursor.flags);
}

Escape parse_item(Cursor& cursor) {
  return cursor.take_if("\\") ? parse_escape(cursor) : cursor.take();
}

// A "-" makes a range unless "]" or another "-" follows. Looking ahead under (?x), Rust skips the
// "#" of a comment but not its text, and stays put if it finds nothing else.
bool at_range_dash(Cursor ahead) {
  if (!ahead.take_if("-")) return false;
  if (ahead.flags.free_spacing) {
    ahead.skip_white_space();
    if (ahead.take_if("#")) ahead.skip_white_space();
  }
  return ahead.peek() != ']' && ahead.peek() != '-';
}

CharClass parse_item_or_range(Cursor& cursor) {
  Escape first = parse_item(cursor);
  Escape last = first;
  if (at_range_dash(cursor.skip_ignored())) {
    cursor.take();
    last = parse_item(cursor.skip_ignored());
  } else if (CharClass* members = std::get_if<CharClass>(&first)) {
    return std::move(*members);
  }
  const char32_t* from = std::get_if<char32_t>(&first);
  const char32_t* to = std::get_if<char32_t>(&last);
  if (from == nullptr || to == nullptr) throw InvalidPattern();
  require_valid(*from <= *to && (cursor.flags.unicode || *to <= kLastAscii));
  return range(*from, *to);
}

bool at_end_of_union(const Cursor& cursor) {
  const std::string_view next = cursor.rest().substr(0, 2);
  return next.starts_with(']') || next == "&&" || next == "--" || next == "~~";
}

Nested<CharClass> parse_union(Cursor& cursor, size_t depth, std::vector<CharClass> items) {
  size_t levels = 0;
  while (!at_end_of_union(cursor.skip_ignored())) {
    if (std::optional<CharClass> named = parse_ascii_class(cursor)) {
      items.push_back(std::move(*named));
    } else if (cursor.take_if("[")) {
      Nested<CharClass> inner = parse_class(cursor, depth);
      levels = std::max(levels, inner.levels);
      items.push_back(std::move(inner.value));
    } else {
      items.push_back(parse_item_or_range(cursor));
    }
  }
  if (items.size() > 1) levels = one_level_above(levels);
  return {CharClass::union_of(std::move(items)), levels};
}

}  // namespace

Nested<CharClass> parse_class(Cursor& cursor, size_t depth) {
  depth = one_level_above(depth);
  const bool negated = cursor.skip_ignored().take_if("^");
  std::vector<CharClass> leading;
  while (cursor.skip_ignored().take_if("-")) leading.push_back(range('-', '-'));
  if (leading.empty() && cursor.take_if("]")) leading.push_back(range(']', ']'));

  auto [members, levels] = parse_union(cursor, depth, std::move(leading));
  while (!cursor.take_if("]")) {
    const char32_t operation = cursor.take();
    cursor.take();
    Nested<CharClass> operand = parse_union(cursor, depth, {});
    levels = one_level_above(std::max(levels, operand.levels));
    const CharClass left = apply_flags(std::move(members), false, cursor.flags);
    const CharClass right = apply_flags(std::move(operand.value), false, cursor.flags);
    members = operation == '&'   ? left.intersection(right)
              : operation == '-' ? left.without(right)
                                 : left.either_not_both(right);
  }
  return {apply_flags(std::move(members), negated, cursor.flags), one_level_above(levels)};
}

}  // namespace verbatim::regex
