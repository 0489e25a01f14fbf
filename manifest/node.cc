#include "manifest/node.h"

#include <fmt/core.h>

#include <set>
#include <utility>

#include "base/escape.h"

namespace verbatim::manifest {
namespace {

using Kind = Node::Kind;

std::string_view name_of(Kind kind) {
  if (kind == Kind::kMapping) return "a mapping";
  return kind == Kind::kSequence ? "a list" : "a string";
}

BadInput not_mergeable(const Node& merged) {
  return merged.error("manifest_type", "\"<<\" takes a mapping or a list of mappings");
}

// YAML gives the earlier value, and kubectl the merged one.
BadInput ambiguous_merge(const Node& merge_key, std::string_view key) {
  return merge_key.error("ambiguous_merge",
                         fmt::format("\"<<\" brings in {} again, and YAML readers differ on which "
                                     "wins; write one \"<<\", before the other keys",
                                     quote(key)));
}

BadInput duplicate_key(const Node& name) {
  return name.error("duplicate_key",
                    fmt::format("{} appears twice; kubectl takes the last and other readers "
                                "the first, so remove one",
                                quote(name.text)));
}

NodePointer lookup(const Node& mapping, std::string_view key);

// `<<` takes a mapping, or a list of mappings in which the first to have the key wins.
NodePointer lookup_merged(const Node& merged, std::string_view key) {
  if (merged.kind == Kind::kMapping) return lookup(merged, key);
  if (merged.kind != Kind::kSequence) throw not_mergeable(merged);
  for (const NodePointer& item : merged.children) {
    if (item->kind != Kind::kMapping) throw not_mergeable(merged);
    if (NodePointer value = lookup(*item, key)) return value;
  }
  return nullptr;
}

std::map<std::string, NodePointer> merged_members(const NodePointer& merged) {
  std::map<std::string, NodePointer> all;
  for (const NodePointer& item :
       merged->kind == Kind::kSequence ? merged->children : std::vector{merged}) {
    if (item->kind != Kind::kMapping) throw not_mergeable(*merged);
    all.merge(item->members());
  }
  return all;
}

NodePointer lookup(const Node& mapping, std::string_view key) {
  NodePointer found;
  bool written_here = false;
  for (size_t i = 0; i < mapping.children.size(); i += 2) {
    const Node& name = *mapping.children[i];
    const NodePointer& value = mapping.children[i + 1];
    if (name.kind == Kind::kMergeKey) {
      NodePointer merged = lookup_merged(*value, key);
      if (!merged) continue;
      if (found) throw ambiguous_merge(name, key);
      found = std::move(merged);
    } else if (name.kind == Kind::kScalar && name.text == key) {
      if (std::exchange(written_here, true)) throw duplicate_key(name);
      found = value;
    }
  }
  return found;
}

}  // namespace

NodePointer Node::find(std::string_view key) const {
  const NodePointer value = kind == Kind::kMapping ? lookup(*this, key) : nullptr;
  return value && value->kind != Kind::kNull ? value : nullptr;
}

NodePointer Node::find(std::string_view key, Kind expected) const {
  NodePointer value = find(key);
  if (value && value->kind != expected) {
    throw value->error("manifest_type", fmt::format("{} is {}, but must be {}", quote(key),
                                                    name_of(value->kind), name_of(expected)));
  }
  return value;
}

std::map<std::string, NodePointer> Node::members() const {
  std::map<std::string, NodePointer> all;
  std::set<std::string_view> written_here;
  for (size_t i = 0; i < children.size(); i += 2) {
    const Node& name = *children[i];
    if (name.kind == Kind::kMergeKey) {
      for (const auto& [key, value] : merged_members(children[i + 1])) {
        if (!all.emplace(key, value).second) throw ambiguous_merge(name, key);
      }
    } else {
      if (!name.children.empty()) throw name.error("manifest_type", "a key must be a string");
      if (!written_here.insert(name.text).second) throw duplicate_key(name);
      all[name.text] = children[i + 1];
    }
  }
  return all;
}

BadInput Node::error(std::string reason, const std::string& cause) const {
  return {std::move(reason), line == 0 ? cause : fmt::format("line {}: {}", line, cause)};
}

}  // namespace verbatim::manifest
