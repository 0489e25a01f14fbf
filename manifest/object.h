#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "manifest/documents.h"
#include "manifest/workload.h"

namespace verbatim::manifest {

// The kind given to a patch that adds ephemeral containers to a running pod, which has none.
inline constexpr std::string_view kEphemeralPatch = "EphemeralContainers";

// Where a value is in its object. It lives on the stack of walk().
struct Trail {
  const Trail* parent = nullptr;  // Null for the object itself.
  std::string_view key;           // In a mapping.
  size_t index = 0;               // In a list, where `key` is empty.

  // Such as "spec.tasks.0.template".
  std::string text() const;
};

// One Kubernetes object, outside any list.
struct Object {
  std::string kind;
  std::string group;  // Of its apiVersion, such as "apps".
  NodePointer node;
  // Its pod templates. A custom resource may have several, anywhere.
  std::vector<Workload> workloads;

  // Whether an operator, and not Kubernetes itself, gives it its meaning.
  bool is_custom() const;
  // Whether it is a built-in controller, which must have a pod template.
  bool needs_template() const;
  // Whether it is a rule of an admission controller, which is written like a pod and makes none.
  bool is_admission_rule() const;
  // Whether it has containers or a runtime class anywhere, or must have, in a template or not.
  bool may_make_pods() const;

  // A workload for a part of this object. A `place` is added to the name, after a colon, to tell
  // several parts apart. Throws BadInput.
  Workload part(NodePointer pod, std::string_view place = "") const;
  std::string full_name() const { return part(nullptr).full_name(); }

  // Each value but its status, from the top. `enter` says whether to go into one.
  void walk(const std::function<bool(const NodePointer&, const Trail&)>& enter) const;
  // As walk(), but not into its pod templates.
  void walk_around_templates(
      const std::function<bool(const NodePointer&, const Trail&)>& enter) const;
};

// Each object of a document, through lists. Without `on_problem`, a bad one is thrown.
void visit_objects(const NodePointer& document, const std::function<void(const Object&)>& visit,
                   const OnProblem& on_problem = nullptr);

// Each object of a file, as visit_documents() reads it. What `visit` throws is a problem too.
std::optional<std::string> visit_manifest(std::string_view bytes,
                                          const std::function<void(const Object&)>& visit,
                                          const OnProblem& on_problem);

// What `kubectl debug` sends, as a pod with only its ephemeral containers; else nullptr.
NodePointer as_ephemeral_patch(const NodePointer& document);

// As read_manifest(), without the objects that cannot be read.
Manifest read_manifest(std::string_view bytes, const OnProblem& on_problem);

// A mapping that no file has, around nodes that one has.
NodePointer mapping_of(const std::vector<std::pair<std::string, NodePointer>>& members);

}  // namespace verbatim::manifest
