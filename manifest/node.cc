#include "manifest/node.h"

#include <fmt/core.h>

#include <utility>

#include "base/escape.h"

namespace verbatim::manifest {
namespace {

using Kind = Node::Kind;

std::string_view name_of(Kind kind) {
  if (kind == Kind::kMapping) return "a mapping";
  return kind == Kind::kSequence ? "a list" : "a string";
}

NodePointer lookup(const Node& mapping, std::string_view key);

// `<<` takes a mapping, or a list of mappings in which the first to have the key wins.
NodePointer lookup_merged(const Node& merged, std::string_view key) {
  if (merged.kind == Kind::kMapping) return lookup(merged, key);
  const auto not_mapping = [&] {
    return merged.error("manifest_type", "\"<<\" takes a mapping or a list of mappings");
  };
  if (merged.kind != Kind::kSequence) throw not_mapping();
  for (const NodePointer& item : merged.children) {
    if (item->kind != Kind::kMapping) throw not_mapping();
    if (NodePointer value = lookup(*item, key)) return value;
  }
  return nullptr;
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
      // YAML gives the earlier value, and kubectl the merged one.
      if (found) {
        throw name.error("ambiguous_merge",
                         fmt::format("\"<<\" brings in {} again, and YAML readers differ on which "
                                     "wins; write one \"<<\", before the other keys",
                                     quote(key)));
      }
      found = std::move(merged);
    } else if (name.kind == Kind::kScalar && name.text == key) {
      if (std::exchange(written_here, true)) {
        throw name.error("duplicate_key",
                         fmt::format("{} appears twice; kubectl takes the last and other readers "
                                     "the first, so remove one",
                                     quote(key)));
      }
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

BadInput Node::error(std::string reason, const std::string& cause) const {
  return {std::move(reason), line == 0 ? cause : fmt::format("line {}: {}", line, cause)};
}

}  // namespace verbatim::manifest
