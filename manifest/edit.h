#pragma once

#include <span>
#include <string>
#include <string_view>

#include "manifest/typed.h"

namespace verbatim::manifest {

struct Edit {
  Path path;
  Json value;  // A scalar, or a list of them.
};

// A YAML or JSON file with these values set, and its comments and every other byte kept. The result
// is read again, and must differ in just these values. Throws BadInput: not_editable, with the
// cause, or whatever the readers find.
std::string with_edits(std::string_view bytes, std::span<const Edit> edits);

}  // namespace verbatim::manifest
