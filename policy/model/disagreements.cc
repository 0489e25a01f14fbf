#include "policy/model/disagreements.h"

#include <algorithm>

#include "policy/model/environment.h"

namespace verbatim::policy::model {

bool is_composed(std::string_view value, const Container& container,
                 std::optional<std::string_view> variable) {
  if (value.find("$(") == value.npos) return false;
  const std::vector<ValuePart> parts = parts_of(value, container, variable);
  return std::ranges::any_of(parts, [&](const ValuePart& part) {
    return part.kind == ValuePart::Kind::kReference ||
           (part.kind == ValuePart::Kind::kPlaceholder && (parts.size() > 1 || !variable));
  });
}

}  // namespace verbatim::policy::model
