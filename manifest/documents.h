#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "manifest/node.h"

namespace verbatim::manifest {

using OnDocument = std::function<void(const NodePointer&)>;
// Is given what could not be read, so that the rest can be.
using OnProblem = std::function<void(const BadInput&)>;

// Each document of a YAML or JSON file, however it was saved. YAML is handed over as it is read,
// so a fault may be found after some documents. Returns a warning if lines were passed over.
// Throws BadInput, but gives a fault of syntax to any `on_problem`. Like kubectl, it stops there.
std::optional<std::string> visit_documents(std::string_view bytes, const OnDocument& visit,
                                           const OnProblem& on_problem = nullptr);

// As read_yaml_documents(), without holding them all.
void visit_yaml_documents(std::string_view text, const OnDocument& visit);

// The size of the messages that `helm template 2>&1` prints before its first "---", or zero.
size_t size_of_helm_messages(std::string_view text);

}  // namespace verbatim::manifest
