#include "manifest/tree_builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/escape.h"

namespace verbatim::manifest {

void TreeBuilder::add_scalar(Node scalar, std::string_view anchor) {
  const Extent extent{.nodes = 1, .text_size = scalar.text.size()};
  charge(extent, 0, scalar);
  attach({std::make_shared<const Node>(std::move(scalar)), extent}, anchor);
}

void TreeBuilder::open(Node collection, std::string_view anchor) {
  const Extent total_before = total_;
  charge({.nodes = 1}, 1, collection);
  // From here the name means this collection, which is not complete: that rules out cycles.
  if (!anchor.empty()) anchors_[std::string(anchor)] = {};
  open_.push_back({std::move(collection), std::string(anchor), total_before});
}

void TreeBuilder::close() {
  OpenCollection done = std::move(open_.back());
  open_.pop_back();
  const Extent extent{.nodes = total_.nodes - done.total_before.nodes,
                      .text_size = total_.text_size - done.total_before.text_size};
  // An alias means the anchor that opened last, which may be one inside this collection.
  const bool renamed = !done.anchor.empty() && anchors_.at(done.anchor).node;
  attach({std::make_shared<const Node>(std::move(done.node)), extent, done.height},
         renamed ? "" : done.anchor);
}

void TreeBuilder::add_alias(std::string_view anchor, size_t line) {
  const Node place{.line = line};
  const auto found = anchors_.find(anchor);
  if (found == anchors_.end() || !found->second.node) {
    throw place.error("unknown_alias",
                      fmt::format("no anchor {} ends before this alias in the same document",
                                  quote_start(anchor)));
  }
  Subtree subtree = found->second;
  charge(subtree.extent, subtree.height, place);
  // Only a `<<` that is written out merges.
  if (subtree.node->kind == Node::Kind::kMergeKey) {
    subtree.node = std::make_shared<const Node>(Node{Node::Kind::kScalar, line, "<<"});
  }
  attach(std::move(subtree), "");
}

void TreeBuilder::charge(Extent extent, size_t height, const Node& place) {
  if (open_.size() + height > kMaxDepth) {
    throw place.error("manifest_too_deep", fmt::format("nested deeper than {} levels", kMaxDepth));
  }
  total_.nodes += extent.nodes;
  total_.text_size += extent.text_size;
  if (total_.nodes > kMaxNodes || total_.text_size > kMaxTextSize) {
    throw place.error("manifest_too_large",
                      fmt::format("more than {} values or {} MiB of text, with aliases expanded",
                                  kMaxNodes, kMaxTextSize >> 20));
  }
}

void TreeBuilder::attach(Subtree subtree, std::string_view anchor) {
  if (!anchor.empty()) anchors_[std::string(anchor)] = subtree;
  if (open_.empty()) {
    documents_.push_back(std::move(subtree.node));
    anchors_.clear();
    return;
  }
  OpenCollection& parent = open_.back();
  parent.height = std::max(parent.height, subtree.height + 1);
  parent.node.children.push_back(std::move(subtree.node));
}

}  // namespace verbatim::manifest
