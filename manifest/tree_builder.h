#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "manifest/node.h"

namespace verbatim::manifest {

// Assembles documents from a parser's events. The limits count an alias as a copy of its anchor,
// so whoever walks the result may recurse and follow every alias without a budget of their own.
class TreeBuilder {
 public:
  static constexpr size_t kMaxDepth = 127;
  static constexpr size_t kMaxNodes = size_t{4} << 20;
  static constexpr size_t kMaxTextSize = size_t{256} << 20;

  // An empty `anchor` is none. Each throws BadInput: manifest_too_deep or manifest_too_large.
  void add_scalar(Node scalar, std::string_view anchor = "");
  void open(Node collection, std::string_view anchor = "");
  void close();
  // Also throws unknown_alias, unless the anchor is complete and in this document.
  void add_alias(std::string_view anchor, size_t line);

  std::vector<NodePointer> take_documents() { return std::exchange(documents_, {}); }

 private:
  struct Extent {
    size_t nodes = 0;
    size_t text_size = 0;
  };
  struct Subtree {
    NodePointer node;
    Extent extent;
    size_t height = 0;
  };
  struct OpenCollection {
    Node node;
    std::string anchor;
    Extent total_before;
    size_t height = 1;
  };

  void charge(Extent extent, size_t height, const Node& place);
  void attach(Subtree subtree, std::string_view anchor);

  Extent total_;
  std::vector<OpenCollection> open_;
  std::map<std::string, Subtree, std::less<>> anchors_;
  std::vector<NodePointer> documents_;
};

}  // namespace verbatim::manifest
