// An edit is a splice into the text. The splices know only the usual ways to write YAML, and need
// no more: with_edits() reads their result, and refuses one that means anything else.

#include "manifest/edit.h"

#include <algorithm>
#include <cctype>

#include "base/utf8.h"
#include "manifest/layout.h"
#include "manifest/workload.h"

namespace verbatim::manifest {
namespace {

using Kind = Layout::Kind;
using Steps = std::span<const Step>;

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool needs_no_quotes(const std::string& text) {
  const auto is_safe = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '/' || c == '-' || c == '_';
  };
  return !text.empty() && std::isalpha(static_cast<unsigned char>(text[0])) != 0 &&
         std::ranges::all_of(text, is_safe) && to_json(*read_documents(text).at(0)).is_string();
}

std::string written(const Json& value, bool with_quotes) {
  if (value.is_string() && !with_quotes && needs_no_quotes(value.string())) return value.string();
  if (!value.is_array()) return value.dump();
  std::string items;
  for (const Json& item : value.array()) {
    items += (items.empty() ? "" : ", ") + written(item, with_quotes);
  }
  return "[" + items + "]";
}

// Sets one value.
class Splicer {
 public:
  Splicer(std::string& text, const Json& value) : text_(text), value_(value) {
    const size_t line_end = text.find('\n');
    if (line_end != text.npos && line_end > 0 && text[line_end - 1] == '\r') newline_ = "\r\n";
  }

  void set(Steps path) {
    const std::vector<Layout> documents = read_layout(text_);
    const size_t index = std::get<size_t>(path.front());
    if (documents.empty() || is_empty_value(documents.at(index))) {
      add_lines(text_.size(), block(path.subspan(1), 0));
    } else {
      set_in(documents.at(index), path.subspan(1));
    }
  }

 private:
  static bool is_empty_value(const Layout& value) {
    return value.kind == Kind::kScalar && value.begin == value.end;
  }

  [[noreturn]] void refuse(const Layout& place, const std::string& cause) const {
    throw BadInput("not_editable", line_and_column(text_, place.begin) + ": " + cause);
  }

  void set_in(const Layout& node, Steps path) {
    if (node.kind == Kind::kAlias) refuse(node, "this is an alias, whose value others may share");
    if (path.empty()) return replace(node, written(value_, is_json_ || node.is_quoted));
    const auto* index = std::get_if<size_t>(&path.front());
    if (node.kind != (index ? Kind::kSequence : Kind::kMapping)) {
      refuse(node, index ? "expected a list" : "expected a mapping");
    }
    if (!index) return set_member(node, path);
    if (*index < node.children.size()) return set_in(node.children[*index], path.subspan(1));
    const bool with_quotes = is_json_ || (!node.children.empty() && node.children[0].is_quoted);
    const std::string item = written(value_, with_quotes);
    if (node.is_flow) return add_to_flow(node, item);
    add_lines(node.end, std::string(node.column, ' ') + "- " + item + newline_);
  }

  void set_member(const Layout& mapping, Steps path) {
    const std::vector<Layout>& children = mapping.children;
    if (!children.empty()) is_json_ = mapping.is_flow && children[0].is_quoted;
    for (size_t i = 0; i < children.size(); i += 2) {
      if (children[i].text != std::get<std::string>(path.front())) continue;
      return set_under(mapping, children[i], children[i + 1], path.subspan(1));
    }
    if (mapping.is_flow) return add_to_flow(mapping, flow_member(path));
    add_lines(mapping.end, block(path, children[0].column));
  }

  void set_under(const Layout& mapping, const Layout& key, const Layout& value, Steps rest) {
    const bool is_mapping = value.kind == Kind::kMapping;
    if (is_mapping && !value.is_flow) indent_ = value.children[0].column - key.column;
    // A null or `{}` gives way to the new members.
    const bool is_vacant = value.kind == Kind::kScalar || (is_mapping && value.children.empty());
    if (rest.empty() || !is_vacant) return set_in(value, rest);
    if (mapping.is_flow) return replace(value, "{" + flow_member(rest) + "}");
    require_replaceable(value);
    add_lines(value.end, block(rest, key.column + indent_));
    const size_t begin = text_.find_last_not_of(' ', value.begin - 1) + 1;
    text_.erase(begin, value.end - begin);
  }

  void require_replaceable(const Layout& node) const {
    if (node.has_anchor) refuse(node, "this value has an anchor, so others may share it");
    if (text_.substr(node.begin, node.end - node.begin).find_first_of("#\n") != text_.npos) {
      refuse(node, "replacing this value could lose a comment");
    }
  }

  void replace(const Layout& node, const std::string& value) {
    require_replaceable(node);
    text_.replace(node.begin, node.end - node.begin, is_empty_value(node) ? " " + value : value);
  }

  std::string flow_member(Steps path) const {
    return written(std::get<std::string>(path.front()), is_json_) + ": " +
           (path.size() == 1 ? written(value_, is_json_)
                             : "{" + flow_member(path.subspan(1)) + "}");
  }

  std::string block(Steps path, size_t column) const {
    const std::string key =
        std::string(column, ' ') + written(std::get<std::string>(path.front()), false) + ":";
    if (path.size() == 1) return key + " " + written(value_, false) + newline_;
    return key + newline_ + block(path.subspan(1), column + indent_);
  }

  void add_to_flow(const Layout& collection, const std::string& entry) {
    const std::vector<Layout>& children = collection.children;
    if (children.empty()) {
      text_.insert(collection.end - 1, entry);
      return;
    }
    const Layout& last = children[children.size() - (collection.kind == Kind::kMapping ? 2 : 1)];
    const size_t before = text_.find_last_not_of(" \t", last.begin - 1);
    const std::string space =
        text_[before] == '\n' ? newline_ + text_.substr(before + 1, last.begin - before - 1) : " ";
    text_.insert(children.back().end, "," + space + entry);
  }

  // Below the line on which a value ends. A block scalar's end is already there.
  void add_lines(size_t end, const std::string& lines) {
    const size_t line_end = end == 0 ? 0 : text_.find('\n', end - 1);
    if (line_end == text_.npos) {
      text_ += newline_ + lines.substr(0, lines.size() - newline_.size());
    } else {
      text_.insert(end == 0 ? 0 : line_end + 1, lines);
    }
  }

  std::string& text_;
  const Json& value_;
  std::string newline_ = "\n";
  size_t indent_ = 2;
  bool is_json_ = false;
};

// A list that grows is edited item by item, which keeps the comments between them.
void splice(std::string& text, const Json& before, const Edit& edit) {
  const Json* old = value_at(before, edit.path);
  if (old && old->dump() == edit.value.dump()) return;
  if (!old || !old->is_array() || !edit.value.is_array() ||
      old->array().size() > edit.value.array().size()) {
    return Splicer(text, edit.value).set(edit.path);
  }
  for (size_t i = 0; i < edit.value.array().size(); ++i) {
    splice(text, before, {edit.path + Path{i}, edit.value.array()[i]});
  }
}

bool means(std::string_view text, const Json& expected) {
  try {
    return to_json(read_documents(text)).dump() == expected.dump();
  } catch (const BadInput&) {
    return false;
  }
}

}  // namespace

std::string with_edits(std::string_view bytes, std::span<const Edit> edits) {
  if (utf8::find_invalid(bytes)) {
    throw BadInput("not_editable", "only UTF-8 can be edited; save the file as that");
  }
  const size_t mark = bytes.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  std::string text(bytes.substr(mark));
  Json expected = to_json(read_documents(text));
  for (const Edit& edit : edits) {
    Json next = with_value(expected, edit.path, edit.value);
    splice(text, expected, edit);
    expected = std::move(next);
    if (!means(text, expected)) {
      throw BadInput("not_editable",
                     "the edit would change other values too, as through an anchor or a merge key");
    }
  }
  return std::string(bytes.substr(0, mark)) + text;
}

}  // namespace verbatim::manifest
