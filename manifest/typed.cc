#include "manifest/typed.h"

#include <algorithm>
#include <charconv>
#include <optional>

namespace verbatim::manifest {
namespace {

using Kind = Node::Kind;

std::optional<bool> boolean_of(std::string_view text) {
  for (const std::string_view word :
       {"y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON"}) {
    if (text == word) return true;
  }
  for (const std::string_view word :
       {"n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF"}) {
    if (text == word) return false;
  }
  return std::nullopt;
}

// Removes a prefix such as 0x, and gives the base that it stands for.
int take_base(std::string_view& digits) {
  if (digits.size() < 2 || digits[0] != '0') return 10;
  const size_t letter = std::string_view("xXoObB").find(digits[1]);
  if (letter == std::string_view::npos) return 8;
  digits.remove_prefix(2);
  return letter < 2 ? 16 : letter < 4 ? 8 : 2;
}

std::optional<int64_t> integer_of(std::string text) {
  if (text.starts_with('_')) return std::nullopt;
  std::erase(text, '_');
  std::string_view digits = text;
  const bool is_negative = digits.starts_with('-');
  if (is_negative || digits.starts_with('+')) digits.remove_prefix(1);
  const int base = take_base(digits);
  int64_t value = 0;
  const char* end = digits.end();
  const auto [stop, error] = std::from_chars(digits.begin(), end, value, base);
  if (error != std::errc() || stop != end || digits.starts_with('-')) return std::nullopt;
  return is_negative ? -value : value;
}

Json scalar_json(const Node& node) {
  if (!node.is_plain) return node.text;
  if (const auto truth = boolean_of(node.text)) return *truth;
  if (const auto number = integer_of(node.text)) return *number;
  return node.text;
}

void search(const Node& node, const std::set<const Node*>& wanted, Path& path,
            std::map<const Node*, Path>& found) {
  if (wanted.contains(&node)) found.try_emplace(&node, path);
  const bool is_mapping = node.kind == Kind::kMapping;
  for (size_t i = is_mapping ? 1 : 0; i < node.children.size(); i += is_mapping ? 2 : 1) {
    if (is_mapping && node.children[i - 1]->kind != Kind::kScalar) continue;
    path.push_back(is_mapping ? Step(node.children[i - 1]->text) : Step(i));
    search(*node.children[i], wanted, path, found);
    path.pop_back();
  }
}

}  // namespace

Json to_json(const Node& node) {
  if (node.kind == Kind::kNull) return {};
  if (node.kind == Kind::kSequence) return to_json(node.children);
  if (node.kind != Kind::kMapping) return scalar_json(node);
  Json::Object members;
  for (const auto& [key, value] : node.members()) members.emplace_back(key, to_json(*value));
  return members;
}

Json to_json(std::span<const NodePointer> nodes) {
  Json::Array items;
  for (const NodePointer& node : nodes) items.push_back(to_json(*node));
  return items;
}

const Json* value_at(const Json& root, std::span<const Step> path) {
  if (path.empty()) return &root;
  const Json* next = nullptr;
  if (const auto* index = std::get_if<size_t>(&path.front())) {
    if (root.is_array() && *index < root.array().size()) next = &root.array()[*index];
  } else if (root.is_object()) {
    next = root.find(std::get<std::string>(path.front()));
  }
  return next ? value_at(*next, path.subspan(1)) : nullptr;
}

Json with_value(const Json& root, std::span<const Step> path, const Json& value) {
  if (path.empty()) return value;
  if (const auto* index = std::get_if<size_t>(&path.front())) {
    Json::Array items = root.array();
    if (*index == items.size()) items.emplace_back();
    items.at(*index) = with_value(items.at(*index), path.subspan(1), value);
    return items;
  }
  const auto& key = std::get<std::string>(path.front());
  Json::Object members = root.is_null() ? Json::Object() : root.object();
  auto member = std::ranges::find(members, key, &Json::Object::value_type::first);
  if (member == members.end()) {
    member = std::ranges::find_if(members, [&](const auto& one) { return one.first > key; });
    member = members.emplace(member, key, Json());
  }
  member->second = with_value(member->second, path.subspan(1), value);
  return members;
}

Path path_to(std::span<const NodePointer> documents, const Node& wanted) {
  return path_among(paths_to(documents, {&wanted}), wanted);
}

std::map<const Node*, Path> paths_to(std::span<const NodePointer> documents,
                                     const std::set<const Node*>& wanted) {
  std::map<const Node*, Path> found;
  for (size_t index = 0; index < documents.size(); ++index) {
    Path path = {index};
    search(*documents[index], wanted, path, found);
  }
  return found;
}

const Path& path_among(const std::map<const Node*, Path>& paths, const Node& wanted) {
  const auto found = paths.find(&wanted);
  if (found != paths.end()) return found->second;
  throw wanted.error("not_editable", "this value is reached only through \"<<\"");
}

}  // namespace verbatim::manifest
