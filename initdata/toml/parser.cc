// One pass of recursive descent, with no backtracking. Most of the work is in deciding when a key
// is defined twice, which depends on how each table on its path was made:
//
//   [a.b]     # a is implied, so a later [a] may still define it
//   c.d = 1   # c is dotted: c.e = 2 and [a.b.c.f] may extend it, but [a.b.c] may not
//   g = {}    # g is inline, and closed for good

#include "initdata/toml/parser.h"

#include <fmt/core.h>

#include <utility>
#include <vector>

#include "base/escape.h"
#include "base/text.h"
#include "initdata/toml/scalar.h"
#include "initdata/toml/string.h"

namespace verbatim::initdata::toml {
namespace {

using Kind = Value::Kind;

struct KeyPart {
  std::string name;
  size_t offset;
};

class Parser {
 public:
  Parser(Scanner& scanner, std::deque<Value>& values) : scanner_(scanner), values_(values) {}

  // toml = expression *( newline expression )
  void read_document() {
    Value& root = values_.emplace_back(Value{Kind::kHeaderTable});
    Value* table = &root;
    scanner_.skip("\xEF\xBB\xBF");
    for (scanner_.skip_blank_lines(); !scanner_.at_end();) {
      if (scanner_.peek() == '[') {
        table = &read_header(root);
      } else {
        read_key_and_value(*table, 0);
      }
      if (!scanner_.skip_blank_lines() && !scanner_.at_end()) {
        scanner_.fail_expecting("the end of the line");
      }
    }
  }

 private:
  // key = simple-key *( ws "." ws simple-key )
  std::vector<KeyPart> read_key() {
    std::vector<KeyPart> key;
    do {
      scanner_.skip_spaces();
      const size_t offset = scanner_.offset();
      if (key.size() == kMaxDepth) fail_too_deep();
      if (is_quote(scanner_.peek())) {
        key.push_back({read_one_line_string(scanner_), offset});
      } else {
        key.push_back({std::string(scanner_.take_while(is_bare_key_character)), offset});
        if (key.back().name.empty()) scanner_.fail_expecting("a key");
      }
      scanner_.skip_spaces();
    } while (scanner_.skip("."));
    return key;
  }

  // table = "[" key "]" / "[[" key "]]"
  Value& read_header(Value& root) {
    scanner_.expect("[");
    const bool is_array = scanner_.skip("[");
    const std::vector<KeyPart> key = read_key();
    scanner_.expect(is_array ? "]]" : "]");

    Value* parent = &root;
    for (size_t i = 0; i + 1 < key.size(); ++i) {
      parent = &find_or_add(*parent, key[i], Kind::kImpliedTable);
      const bool open = parent->is_table() ? parent->kind != Kind::kInlineTable
                                           : parent->kind == Kind::kTableArray;
      if (!open) fail_duplicate(key[i]);
    }
    const Kind expected = is_array ? Kind::kTableArray : Kind::kImpliedTable;
    Value& table = find_or_add(*parent, key.back(), expected);
    if (table.kind != expected) fail_duplicate(key.back());
    if (is_array) {
      table.members.clear();
    } else {
      table.kind = Kind::kHeaderTable;
    }
    return table;
  }

  // keyval = key ws "=" ws val
  void read_key_and_value(Value& table, size_t depth) {
    const std::vector<KeyPart> key = read_key();
    // Inside an inline table the agent's parser takes newlines around "=", which TOML does not.
    if (depth > 0) skip_inline_table_space();
    scanner_.expect("=");
    if (depth > 0) skip_inline_table_space();
    scanner_.skip_spaces();

    Value* parent = &table;
    for (size_t i = 0; i + 1 < key.size(); ++i) {
      parent = &find_or_add(*parent, key[i], Kind::kDottedTable);
      // The agent's parser is laxer than TOML here: a dotted key may take over an implied table,
      // and may pass through an array of tables, though not end directly in it.
      if (parent->kind != Kind::kDottedTable) scanner_.note_lax_syntax(key[i].offset);
      if (parent->kind == Kind::kImpliedTable) parent->kind = Kind::kDottedTable;
      const bool passes_through = parent->kind == Kind::kTableArray && i + 2 < key.size();
      if (parent->kind != Kind::kDottedTable && !passes_through) fail_duplicate(key[i]);
    }
    if (parent->members.contains(key.back().name)) fail_duplicate(key.back());
    read_value(find_or_add(*parent, key.back(), Kind::kOther), depth);
  }

  void read_value(Value& value, size_t depth) {
    const char first = scanner_.peek();
    if ((first == '[' || first == '{') && depth == kMaxDepth) fail_too_deep();
    const std::string_view rest = scanner_.rest();
    if (is_quote(first)) {
      value.kind = Kind::kString;
      value.string = read_string(scanner_);
    } else if (scanner_.skip("[")) {
      read_array(depth + 1);
    } else if (scanner_.skip("{")) {
      value.kind = Kind::kInlineTable;
      read_inline_table(value, depth + 1);
    } else {
      skip_unquoted_scalar(scanner_);
    }
    value.written = rest.substr(0, rest.size() - scanner_.rest().size());
  }

  // array = "[" [ val *( "," val ) [ "," ] ] "]", with comments and newlines between any two
  void read_array(size_t depth) {
    do {
      scanner_.skip_blank_lines();
      if (scanner_.peek() == ']') break;
      Value item;
      read_value(item, depth);
      scanner_.skip_blank_lines();
    } while (scanner_.skip(","));
    if (!scanner_.skip("]")) scanner_.fail_expecting(R"("," or "]")");
  }

  // inline-table = "{" [ keyval *( "," keyval ) [ "," ] ] "}"
  // Newlines and the last comma are new in TOML 1.1.
  void read_inline_table(Value& table, size_t depth) {
    do {
      skip_inline_table_space();
      if (scanner_.peek() == '}') {
        if (!table.members.empty()) scanner_.note_version_1_1_syntax(scanner_.offset());
        break;
      }
      read_key_and_value(table, depth);
      skip_inline_table_space();
    } while (scanner_.skip(","));
    if (!scanner_.skip("}")) scanner_.fail_expecting(R"("," or "}")");
  }

  void skip_inline_table_space() {
    const size_t offset = scanner_.offset();
    if (scanner_.skip_blank_lines()) scanner_.note_version_1_1_syntax(offset);
  }

  Value& find_or_add(Value& table, const KeyPart& part, Kind kind_if_new) {
    Value*& member = table.members[part.name];
    if (member != nullptr) return *member;
    if (values_.size() > kMaxKeys) {
      scanner_.fail(part.offset, fmt::format("more than the limit of {} keys", kMaxKeys),
                    "toml_too_many_keys");
    }
    member = &values_.emplace_back(Value{kind_if_new, part.offset});
    return *member;
  }

  [[noreturn]] void fail_duplicate(const KeyPart& part) const {
    scanner_.fail(part.offset, quote_start(part.name) + " is already defined",
                  "toml_duplicate_key");
  }

  [[noreturn]] void fail_too_deep() const {
    scanner_.fail(scanner_.offset(), fmt::format("nested deeper than {} levels", kMaxDepth),
                  "toml_too_deep");
  }

  Scanner& scanner_;
  std::deque<Value>& values_;
};

}  // namespace

Tree::Tree(std::string_view text) {
  require_utf8(text);
  Scanner scanner(text);
  Parser(scanner, values_).read_document();
  hazards_ = scanner.hazards();
}

}  // namespace verbatim::initdata::toml
