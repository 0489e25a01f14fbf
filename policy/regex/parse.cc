// RE2's parser will not do: it takes patterns that Rust refuses (\Q..\E, a lone "{"), refuses some
// that Rust takes (a**, (?x)), and gives others a different meaning ([a&&b], a{2, 3}).
//
// choice   = sequence ("|" sequence)*
// sequence = ("(?" flags ")" | atom repeat*)*
// atom     = "(" ("?" flags ":" | "?" "P"? "<" name ">")? choice ")"
//          | "[" class | "\" escape | "." | "^" | "$" | character
// repeat   = ("?" | "*" | "+" | "{" count ("," count?)? "}") "?"?

#include "policy/regex/parse.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "policy/regex/cursor.h"
#include "policy/regex/parse_class.h"
#include "policy/regex/parse_escape.h"

namespace verbatim::regex {
namespace {

bool is_digit(char32_t code) { return code >= '0' && code <= '9'; }

bool is_repeat_operator(char32_t code) {
  return code == '?' || code == '*' || code == '+' || code == '{';
}

bool is_plain(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
         (byte >= '/' && byte <= '=') || byte == '-' || byte == '_';
}

bool may_be_in_name(char32_t code, bool first) {
  if (code == '_' || (code >= 'a' && code <= 'z') || (code >= 'A' && code <= 'Z')) return true;
  if (code <= kLastAscii) {
    return !first && (is_digit(code) || code == '.' || code == '[' || code == ']');
  }
  return alphabetic_property().contains(code) || (!first && borrowed_property("N")->contains(code));
}

bool& flag_named(char32_t letter, Flags& flags) {
  switch (letter) {
    case 'i':
      return flags.any_case;
    case 'm':
      return flags.multi_line;
    case 's':
      return flags.dot_is_any;
    case 'U':
      return flags.swap_greed;
    case 'x':
      return flags.free_spacing;
    case 'u':
      return flags.unicode;
    case 'R':
      return flags.crlf;
    default:
      throw InvalidPattern();
  }
}

class Parser {
 public:
  explicit Parser(std::string_view pattern) : cursor_(pattern) {}

  Tree parse_pattern() {
    Node root = parse_choice(0).value;
    require_valid(cursor_.rest().empty());
    return builder_.finish(std::move(root));
  }

 private:
  Nested<Node> parse_choice(size_t depth) {
    std::vector<Node> branches;
    size_t levels = 0;
    do {
      Nested<Node> branch = parse_sequence(depth);
      levels = std::max(levels, branch.levels);
      branches.push_back(std::move(branch.value));
    } while (cursor_.take_if("|"));
    if (branches.size() > 1) levels = one_level_above(levels);
    return {builder_.choice(std::move(branches)), levels};
  }

  Nested<Node> parse_sequence(size_t depth) {
    std::vector<Node> parts;
    if (depth == 0) parts.reserve(8);
    size_t items = 0;
    size_t levels = 0;
    for (; !at_end_of_sequence(); ++items) {
      if (const std::string_view plain = take_plain_text(); !plain.empty()) {
        Node literal = TreeBuilder::literal(0);
        literal.literal.assign(plain.begin(), plain.end());
        TreeBuilder::append(parts, std::move(literal));
        items += plain.size() - 1;
        continue;
      }
      std::optional<Nested<Node>> item = parse_atom(depth);
      if (!item) continue;
      while (is_repeat_operator(cursor_.skip_ignored().peek())) {
        item->levels = one_level_above(item->levels);
        item->value = TreeBuilder::repeat(std::move(item->value), parse_repetition());
      }
      levels = std::max(levels, item->levels);
      TreeBuilder::append(parts, std::move(item->value));
    }
    return {TreeBuilder::sequence(std::move(parts)), items > 1 ? one_level_above(levels) : levels};
  }

  // ASCII characters that stand for themselves, and that no operator repeats.
  std::string_view take_plain_text() {
    if (cursor_.flags.any_case || cursor_.flags.free_spacing) return {};
    const std::string_view rest = cursor_.rest();
    auto size = static_cast<size_t>(std::ranges::find_if_not(rest, is_plain) - rest.begin());
    if (size > 0 && size < rest.size() &&
        is_repeat_operator(static_cast<unsigned char>(rest[size])))
      --size;
    cursor_.take_if(rest.substr(0, size));
    return rest.substr(0, size);
  }

  bool at_end_of_sequence() {
    const char32_t next = cursor_.skip_ignored().peek();
    return next == Cursor::kEnd || next == '|' || next == ')';
  }

  // Empty for "(?flags)", which cannot be repeated.
  std::optional<Nested<Node>> parse_atom(size_t depth) {
    const char32_t code = cursor_.take();
    require_valid(!is_repeat_operator(code));
    if (code == '(') return parse_group(depth);
    if (code == '[') {
      Nested<CharClass> members = parse_class(cursor_, depth);
      return Nested<Node>{node_for(std::move(members.value)), members.levels};
    }
    if (code == '\\') {
      return Nested<Node>{std::visit([&](auto escape) { return node_for(std::move(escape)); },
                                     parse_escape(cursor_))};
    }
    if (code == '.') return Nested<Node>{node_for(dot())};
    if (code == '^' || code == '$') return Nested<Node>{node_for(anchor(code == '^'))};
    return Nested<Node>{node_for(code)};
  }

  std::optional<Nested<Node>> parse_group(size_t depth) {
    const Flags outer = cursor_.flags;
    bool captures = true;
    cursor_.skip_ignored();
    if (cursor_.take_if("?P<") || cursor_.take_if("?<")) {
      parse_name();
    } else if (cursor_.take_if("?")) {
      require_valid(cursor_.peek() != ')');
      parse_flags();
      // These flags last to the end of the enclosing group, across any "|".
      if (cursor_.take() == ')') return std::nullopt;
      captures = false;
    }
    const uint32_t number = captures ? ++groups_ : 0;
    auto [inside, levels] = parse_choice(one_level_above(depth));
    require_valid(cursor_.take_if(")"));
    cursor_.flags = outer;
    if (captures) inside = TreeBuilder::group(number, std::move(inside));
    return Nested<Node>{std::move(inside), one_level_above(levels)};
  }

  void parse_name() {
    std::u32string name;
    while (!cursor_.take_if(">")) {
      name += cursor_.take();
      require_valid(may_be_in_name(name.back(), name.size() == 1));
    }
    require_valid(!name.empty() && names_.insert(name).second);
  }

  // flags = letter* ("-" letter+)?, with no letter twice.
  void parse_flags() {
    std::u32string seen;
    while (cursor_.peek() != ':' && cursor_.peek() != ')') {
      const char32_t letter = cursor_.take();
      require_valid(seen.find(letter) == seen.npos);
      if (letter != '-') flag_named(letter, cursor_.flags) = seen.find('-') == seen.npos;
      seen += letter;
    }
    require_valid(!seen.ends_with('-'));
  }

  Repetition parse_repetition() {
    const char32_t operation = cursor_.take();
    Repetition repetition{operation == '+' ? 1U : 0U, operation == '?' ? 1 : kUnbounded};
    if (operation == '{') {
      repetition.least = repetition.most = parse_count();
      if (cursor_.take_if(",")) {
        repetition.most = cursor_.skip_ignored().peek() == '}' ? kUnbounded : parse_count();
      }
      require_valid(cursor_.take_if("}") && repetition.least <= repetition.most);
      cursor_.skip_ignored();
    }
    repetition.greedy = cursor_.take_if("?") == cursor_.flags.swap_greed;
    return repetition;
  }

  // White space may surround a count even without (?x).
  uint64_t parse_count() {
    cursor_.skip_ignored().skip_white_space();
    require_valid(is_digit(cursor_.peek()));
    uint64_t count = 0;
    while (is_digit(cursor_.skip_ignored().peek())) {
      count = count * 10 + (cursor_.take() - '0');
      require_valid(count <= UINT32_MAX);
    }
    cursor_.skip_white_space();
    return count;
  }

  CharClass dot() const {
    require_valid(cursor_.flags.unicode);
    if (cursor_.flags.dot_is_any) return CharClass(~CodeSet());
    return CharClass(cursor_.flags.crlf ? ~CodeSet{{'\n', '\n'}, {'\r', '\r'}}
                                        : ~CodeSet{{'\n', '\n'}});
  }

  Assertion anchor(bool start) const {
    if (!cursor_.flags.multi_line) return start ? Assertion::kTextStart : Assertion::kTextEnd;
    if (cursor_.flags.crlf) return start ? Assertion::kCrlfLineStart : Assertion::kCrlfLineEnd;
    return start ? Assertion::kLineStart : Assertion::kLineEnd;
  }

  Node node_for(Assertion assertion) const {
    return TreeBuilder::assertion(assertion, !cursor_.flags.unicode);
  }

  Node node_for(CharClass members) {
    return builder_.one_of(std::move(members), !cursor_.flags.unicode);
  }

  Node node_for(char32_t code) {
    const Flags& flags = cursor_.flags;
    if (!flags.any_case || (!flags.unicode && code > kLastAscii)) return TreeBuilder::literal(code);
    return node_for(apply_flags(CharClass(CodeSet{{code, code}}), false, flags));
  }

  Cursor cursor_;
  TreeBuilder builder_;
  uint32_t groups_ = 0;
  std::set<std::u32string> names_;
};

}  // namespace

std::optional<Tree> parse(std::string_view pattern) {
  try {
    return Parser(pattern).parse_pattern();
  } catch (const InvalidPattern&) {
    return std::nullopt;
  }
}

}  // namespace verbatim::regex
