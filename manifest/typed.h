#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "base/json.h"
#include "manifest/node.h"

// Manifests as the JSON that kubectl would send. Members are sorted by key, so two such values are
// equal just if their dumps are.
namespace verbatim::manifest {

// A key or an index. In a file, the first step of a path is the document's index.
using Step = std::variant<std::string, size_t>;
struct Path : std::vector<Step> {
  using vector::vector;

  friend Path operator+(Path path, const Path& more) {
    path.insert(path.end(), more.begin(), more.end());
    return path;
  }
};

// kubectl reads YAML 1.1, where `yes` is true and 0100 is 64. A fraction stays a string.
// Throws BadInput.
Json to_json(const Node& node);
// An array of them.
Json to_json(std::span<const NodePointer> nodes);

// Nullptr if there is none.
const Json* value_at(const Json& root, std::span<const Step> path);

// `root` with `value` at `path`, and with the mappings that lead there. Throws BadInput.
Json with_value(const Json& root, std::span<const Step> path, const Json& value);

// Where `wanted` is first written. Throws BadInput if only a merge key leads there.
Path path_to(std::span<const NodePointer> documents, const Node& wanted);
// The same for several, in one pass. Those to which only a merge key leads are left out.
std::map<const Node*, Path> paths_to(std::span<const NodePointer> documents,
                                     const std::set<const Node*>& wanted);
// One of those. Throws as path_to() does.
const Path& path_among(const std::map<const Node*, Path>& paths, const Node& wanted);

}  // namespace verbatim::manifest
