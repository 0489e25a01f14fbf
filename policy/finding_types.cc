#include "policy/finding_types.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>

namespace verbatim::policy {
namespace {

struct Row {
  std::string_view id;
  Effect effect;
  UnderGuard under_guard;
  std::string_view description;
  std::string_view remedy;
};

#define VERBATIM_ROW(type, id, severity, effect, under_guard, summary, ...) \
  Row{id, Effect::effect, UnderGuard::under_guard, __VA_ARGS__},
constexpr std::array kRows = {VERBATIM_FINDING_TYPES(VERBATIM_ROW)};

}  // namespace

std::string_view id_of(FindingType type) { return kRows.at(static_cast<size_t>(type)).id; }

Effect effect_of(FindingType type) { return kRows.at(static_cast<size_t>(type)).effect; }

std::string_view description_of(FindingType type) {
  return kRows.at(static_cast<size_t>(type)).description;
}

std::string_view remedy_of(FindingType type) { return kRows.at(static_cast<size_t>(type)).remedy; }

bool is_closed_by_guard(FindingType type) {
  return kRows.at(static_cast<size_t>(type)).under_guard == UnderGuard::kClosedByGuard;
}

FindingType finding_type_with_id(std::string_view id) {
  const Row* row = std::ranges::find(kRows, id, &Row::id);
  if (row == kRows.end()) throw std::logic_error("no such finding: " + std::string(id));
  return static_cast<FindingType>(row - kRows.begin());
}

}  // namespace verbatim::policy
