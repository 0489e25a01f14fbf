#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/model/declared_pod.h"
#include "policy/model/policy_data.h"

// What an honest host sends for each listed variable. Hardened rules are made from this, so a
// change to an answer here needs a new version of them.
namespace verbatim::policy::model {

struct ExpectedVariable {
  std::string name;
  Texts approved;  // The process ends up with one of these listed entries.
  Texts earlier;   // These may come before it, and the agent then drops them.
  bool is_optional = false;
  bool yields_to_service = false;  // Only the image sets it, and a Service of its name would win.

  // How that came about.
  bool is_set_by_image = false;
  bool is_set_by_pod = false;
  bool may_be_absent = false;  // Optional, from a source that is not in the manifest's file.
};

std::vector<ExpectedVariable> expected_variables(const Container& container,
                                                 const std::optional<DeclaredPod>& pod);

// Whether the kubelet could give a variable this name for a Service.
bool is_service_variable(std::string_view name);

// A pattern for the whole entries that it gives. Without links, only the API server's.
std::string service_entries(bool has_service_links);

// `text` as a pattern that matches only it.
std::string pattern_for_text(std::string_view text);

// A stretch of a listed value or argument.
struct ValuePart {
  enum class Kind { kText, kPlaceholder, kReference };

  Kind kind;
  std::string text;  // The text; the placeholder, as in "$(pod-ip)"; or a variable's name.
};

// Also finds the `$(NAME)` that genpolicy has left for the kubelet. `variable` is the one that has
// this value, or nothing for an argument.
std::vector<ValuePart> parts_of(std::string_view value, const Container& container,
                                std::optional<std::string_view> variable);

// Whether the host may put any text there.
bool is_free(const ValuePart& part, const Container& container);

// A pattern for the whole text, in which each placeholder and reference has its shape.
std::string shape_of(const std::vector<ValuePart>& parts);

}  // namespace verbatim::policy::model
