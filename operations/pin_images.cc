#include "operations/pin_images.h"

#include <algorithm>
#include <set>

#include "base/escape.h"
#include "base/process.h"
#include "base/utf8.h"
#include "manifest/edit.h"
#include "manifest/workload.h"

namespace verbatim::operations {
namespace {

using manifest::NodePointer;
using Kind = manifest::Node::Kind;

// The tag is dropped, since containerd would drop it, and genpolicy would then list another name.
std::string with_digest(const std::string& image) {
  constexpr std::string_view kAlgorithm = "sha256:";
  const std::string answer = Program{{"crane", "digest", "--", image}}.output();
  const std::string_view digest = utf8::trim(answer);
  if (!digest.starts_with(kAlgorithm) || digest.size() != kAlgorithm.size() + 64 ||
      digest.find_first_not_of("0123456789abcdef", kAlgorithm.size()) != digest.npos) {
    throw BadInput("program_failed", "crane's answer " + quote_start(answer) + " is no digest");
  }
  return image.substr(0, image.find(':', image.rfind('/') + 1)).append("@").append(digest);
}

std::vector<NodePointer> images_of(const manifest::Workload& workload) {
  const NodePointer spec = workload.pod->find("spec", Kind::kMapping);
  std::vector<NodePointer> images;
  for (const std::string_view key : {"initContainers", "containers"}) {
    const NodePointer list = spec ? spec->find(key, Kind::kSequence) : nullptr;
    if (!list) continue;
    for (const NodePointer& container : list->children) {
      images.push_back(container->find("image", Kind::kScalar));
      if (!images.back()) throw container->error("manifest_type", "a container has no image");
    }
  }
  return images;
}

}  // namespace

PinnedImages pin_images(std::string_view bytes) {
  const manifest::Manifest file = manifest::read_manifest(bytes);
  if (file.workloads.empty()) throw BadInput("no_workload", "nothing in it runs pods");
  PinnedImages pinned;
  std::set<const manifest::Node*> seen;  // An alias shares its anchor's node.
  std::vector<NodePointer> tagged;
  for (const manifest::Workload& workload : file.workloads) {
    within(printable(workload.full_name()), [&] {
      for (const NodePointer& image : images_of(workload)) {
        if (image->text.find('@') != std::string::npos || !seen.insert(image.get()).second)
          continue;
        std::string& name = pinned.images[image->text];
        if (name.empty())
          name = within(quote_start(image->text), [&] { return with_digest(image->text); });
        tagged.push_back(image);
      }
    });
  }
  const auto paths = manifest::paths_to(file.documents, seen);
  std::vector<manifest::Edit> edits;
  edits.reserve(tagged.size());
  for (const NodePointer& image : tagged) {
    edits.push_back({manifest::path_among(paths, *image), pinned.images.at(image->text)});
  }
  pinned.bytes = edits.empty() ? std::string(bytes) : manifest::with_edits(bytes, edits);
  return pinned;
}

}  // namespace verbatim::operations
