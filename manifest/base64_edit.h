#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

// Replacing a base64 value in a file, and keeping every other byte. The value may be quoted, broken
// over lines, escaped, or in UTF-16; the new one is written on one line.
namespace verbatim::manifest {

// For a file that holds just that value.
std::string with_digits(std::string_view bytes, std::string_view old_digits,
                        std::string_view new_digits);

// For the annotation `name` on the pods of the workloads with these full names. A copy elsewhere,
// such as in a comment, stays. Throws BadInput if they cannot change without another workload.
std::string with_annotation(std::string_view bytes, std::span<const std::string> workloads,
                            std::string_view name, std::string_view old_digits,
                            std::string_view new_digits);

struct NewValue {
  std::string workload;  // Its full name.
  std::string annotation;
  std::string old_digits;
  std::string new_digits;
};

// As with_annotation() for each, in one pass. `changes` are in the file's order. Nothing if that
// pass does not give just these changes, as where a value is an alias or has an earlier copy.
std::optional<std::string> with_annotations(std::string_view bytes,
                                            std::span<const NewValue> changes);

}  // namespace verbatim::manifest
