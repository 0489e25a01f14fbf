#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace verbatim::manifest {

struct Node;

// An alias shares its anchor's node, so nothing is ever expanded in memory.
using NodePointer = std::shared_ptr<const Node>;

// A YAML or JSON value.
struct Node {
  enum class Kind { kNull, kScalar, kMergeKey, kSequence, kMapping };

  Kind kind = Kind::kNull;
  // Counts from 1. Zero in JSON, whose reader gives no positions.
  size_t line = 0;
  // A scalar's value, after unquoting and folding.
  std::string text;
  // A sequence's items, or a mapping's keys and values in turn, repeats included.
  std::vector<NodePointer> children;
  // A scalar written so that its text decides its type: true, yes or 0100, but not "true".
  bool is_plain = false;

  // The value of `key` in a mapping, through merge keys; nullptr if it is absent or null. Throws
  // BadInput where YAML readers would give different values: duplicate_key or ambiguous_merge.
  NodePointer find(std::string_view key) const;
  // As find(), but a value of another kind is BadInput: manifest_type.
  NodePointer find(std::string_view key, Kind expected) const;
  // All of a mapping's members, null ones too. Throws as find() would for any of them.
  std::map<std::string, NodePointer> members() const;

  // An error that names this node's line.
  BadInput error(std::string reason, const std::string& cause) const;
};

}  // namespace verbatim::manifest
