// An edit is a splice into the text. The splices know only the usual ways to write YAML, and need
// no more: with_edits() reads their result, and refuses one that means anything else.

#include "manifest/edit.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "base/utf8.h"
#include "manifest/documents.h"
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

// `text` in place of the bytes from `begin` to `end`.
struct Splice {
  size_t begin = 0;
  size_t end = 0;
  std::string text;
};

// Finds the splice that sets one value.
class Splicer {
 public:
  Splicer(std::string_view text, std::string_view newline, const Json& value)
      : text_(text), value_(value), newline_(newline) {}

  Splice set(const std::vector<Layout>& documents, Steps path) {
    const size_t index = std::get<size_t>(path.front());
    if (documents.empty() || is_empty_value(documents.at(index))) {
      return add_lines(text_.size(), block(path.subspan(1), 0));
    }
    return set_in(documents.at(index), path.subspan(1));
  }

 private:
  static bool is_empty_value(const Layout& value) {
    return value.kind == Kind::kScalar && value.begin == value.end;
  }

  [[noreturn]] void refuse(const Layout& place, const std::string& cause) const {
    throw BadInput("not_editable", line_and_column(text_, place.begin) + ": " + cause);
  }

  Splice set_in(const Layout& node, Steps path) {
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
    return add_lines(node.end, std::string(node.column, ' ') + "- " + item + newline_);
  }

  Splice set_member(const Layout& mapping, Steps path) {
    const std::vector<Layout>& children = mapping.children;
    if (!children.empty()) is_json_ = mapping.is_flow && children[0].is_quoted;
    for (size_t i = 0; i < children.size(); i += 2) {
      if (children[i].text != std::get<std::string>(path.front())) continue;
      return set_under(mapping, children[i], children[i + 1], path.subspan(1));
    }
    if (mapping.is_flow) return add_to_flow(mapping, flow_member(path));
    return add_lines(mapping.end, block(path, children[0].column));
  }

  Splice set_under(const Layout& mapping, const Layout& key, const Layout& value, Steps rest) {
    const bool is_mapping = value.kind == Kind::kMapping;
    if (is_mapping && !value.is_flow) indent_ = value.children[0].column - key.column;
    // A null or `{}` gives way to the new members.
    const bool is_vacant = value.kind == Kind::kScalar || (is_mapping && value.children.empty());
    if (rest.empty() || !is_vacant) return set_in(value, rest);
    if (mapping.is_flow) return replace(value, "{" + flow_member(rest) + "}");
    require_replaceable(value);
    const Splice lines = add_lines(value.end, block(rest, key.column + indent_));
    return {text_.find_last_not_of(' ', value.begin - 1) + 1, lines.end,
            std::string(text_.substr(value.end, lines.begin - value.end)) + lines.text};
  }

  void require_replaceable(const Layout& node) const {
    if (node.has_anchor) refuse(node, "this value has an anchor, so others may share it");
    if (text_.substr(node.begin, node.end - node.begin).find_first_of("#\n") != text_.npos) {
      refuse(node, "replacing this value could lose a comment");
    }
  }

  Splice replace(const Layout& node, const std::string& value) const {
    require_replaceable(node);
    return {node.begin, node.end, is_empty_value(node) ? " " + value : value};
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

  Splice add_to_flow(const Layout& collection, const std::string& entry) const {
    const std::vector<Layout>& children = collection.children;
    if (children.empty()) return insertion(collection.end - 1, entry);
    const Layout& last = children[children.size() - (collection.kind == Kind::kMapping ? 2 : 1)];
    const size_t before = text_.find_last_not_of(" \t", last.begin - 1);
    const std::string indentation(text_.substr(before + 1, last.begin - before - 1));
    const std::string space = text_[before] == '\n' ? newline_ + indentation : " ";
    return insertion(children.back().end, "," + space + entry);
  }

  // Below the line on which a value ends. A block scalar's end is already there.
  Splice add_lines(size_t end, const std::string& lines) const {
    if (end == 0) return insertion(0, lines);
    const size_t line_end = text_.find('\n', end - 1);
    if (line_end != text_.npos) return insertion(line_end + 1, lines);
    return insertion(text_.size(), newline_ + lines.substr(0, lines.size() - newline_.size()));
  }

  static Splice insertion(size_t at, std::string text) { return {at, at, std::move(text)}; }

  std::string_view text_;
  const Json& value_;
  std::string newline_;
  size_t indent_ = 2;
  bool is_json_ = false;
};

// A list that grows is edited item by item, which keeps the comments between them.
void add_steps(const Json& before, const Edit& edit, std::vector<Edit>& steps) {
  const Json* old = value_at(before, edit.path);
  if (old && old->dump() == edit.value.dump()) return;
  if (!old || !old->is_array() || !edit.value.is_array() ||
      old->array().size() > edit.value.array().size()) {
    return steps.push_back(edit);
  }
  for (size_t i = 0; i < edit.value.array().size(); ++i) {
    add_steps(before, {edit.path + Path{i}, edit.value.array()[i]}, steps);
  }
}

// Makes every step whose splice touches no earlier one's, and returns the others. So the text is
// read as often as one place is edited, however many places there are.
std::vector<Edit> splice_apart(std::string& text, std::vector<Edit> steps) {
  const std::vector<Layout> documents = read_layout(text);
  const size_t line_end = text.find('\n');
  const bool has_crlf = line_end != text.npos && line_end > 0 && text[line_end - 1] == '\r';
  std::map<size_t, Splice> splices;  // By where they end.
  std::vector<Edit> later;
  for (Edit& step : steps) {
    Splice splice = Splicer(text, has_crlf ? "\r\n" : "\n", step.value).set(documents, step.path);
    const auto next = splices.lower_bound(splice.begin);
    if (next != splices.end() && next->second.begin <= splice.end) {
      later.push_back(std::move(step));
    } else {
      splices.emplace_hint(next, splice.end, std::move(splice));
    }
  }
  std::string result;
  size_t done = 0;
  for (const auto& [end, splice] : splices) {
    result.append(text, done, splice.begin - done).append(splice.text);
    done = end;
  }
  text = result.append(text, done);
  return later;
}

// As with_value() for each edit, from step `depth` of its path, but each list is copied only once.
Json with_values(const Json& root, const std::vector<const Edit*>& edits, size_t depth) {
  if (std::ranges::any_of(edits, [&](const Edit* edit) { return edit->path.size() == depth; })) {
    Json result = root;
    for (const Edit* edit : edits) {
      result = with_value(result, Steps(edit->path).subspan(depth), edit->value);
    }
    return result;
  }
  std::map<Step, std::vector<const Edit*>> by_step;
  for (const Edit* edit : edits) by_step[edit->path[depth]].push_back(edit);
  if (std::holds_alternative<size_t>(by_step.begin()->first)) {
    Json::Array items = root.array();
    for (const auto& [step, inner] : by_step) {
      const size_t index = std::get<size_t>(step);
      if (index == items.size()) items.emplace_back();
      items.at(index) = with_values(items.at(index), inner, depth + 1);
    }
    return items;
  }
  Json result = root;
  for (const auto& [step, inner] : by_step) {
    const Json* old = value_at(root, {&step, 1});
    result = with_value(result, {&step, 1}, with_values(old ? *old : Json(), inner, depth + 1));
  }
  return result;
}

// Of several edits of one value, the last counts.
std::vector<const Edit*> last_for_each_path(std::span<const Edit> edits) {
  std::map<std::vector<Step>, const Edit*> last;
  for (const Edit& edit : edits) last[edit.path] = &edit;
  std::vector<const Edit*> kept;
  for (const Edit& edit : edits) {
    if (last.at(edit.path) == &edit) kept.push_back(&edit);
  }
  return kept;
}

BadInput changes_others() {
  return {"not_editable",
          "the edit would change other values too, as through an anchor or a merge key"};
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
  size_t kept = bytes.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  kept += size_of_helm_messages(bytes.substr(kept));
  std::string text(bytes.substr(kept));
  const Json before = to_json(read_documents(text));
  if (edits.empty()) return std::string(bytes);
  const std::vector<const Edit*> distinct = last_for_each_path(edits);
  const Json expected = with_values(before, distinct, 0);
  std::vector<Edit> steps;
  for (const Edit* edit : distinct) add_steps(before, *edit, steps);
  try {
    while (!steps.empty()) steps = splice_apart(text, std::move(steps));
  } catch (const BadInput& error) {
    if (error.reason() == "not_editable") throw;
    throw changes_others();  // An earlier splice has broken the text.
  }
  if (!means(text, expected)) throw changes_others();
  return std::string(bytes.substr(0, kept)) + text;
}

}  // namespace verbatim::manifest
