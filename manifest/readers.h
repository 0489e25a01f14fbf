#pragma once

#include <string_view>
#include <vector>

#include "manifest/node.h"

namespace verbatim::manifest {

// Every document in UTF-8 `text`. Both throw BadInput with the line.
std::vector<NodePointer> read_yaml_documents(std::string_view text);

// A series of JSON objects. libyaml would not do: it refuses surrogate pairs and long keys.
std::vector<NodePointer> read_json_documents(std::string_view text);

}  // namespace verbatim::manifest
