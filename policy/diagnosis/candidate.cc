#include "policy/diagnosis/candidate.h"

#include <algorithm>
#include <set>

#include "policy/diagnosis/compare.h"

namespace verbatim::diagnosis {

void Candidate::append(Candidate more) {
  distance += more.distance;
  mismatches.insert(mismatches.end(), std::make_move_iterator(more.mismatches.begin()),
                    std::make_move_iterator(more.mismatches.end()));
  if (!chosen) chosen = more.chosen;
  if (!skipped) skipped = std::move(more.skipped);
}

void Candidate::keep_nearer(Candidate other) {
  if (other.distance < distance) *this = std::move(other);
}

bool Candidate::ends_with_fault_of(const Candidate& next) const {
  if (mismatches.empty() || next.mismatches.size() != 1) return false;
  const Mismatch& last = mismatches.back();
  const Mismatch& other = next.mismatches[0];
  return last.statement.line == other.statement.line && last.field && other.field &&
         last.field->text() == other.field->text();
}

void Candidate::summarise_item(const Operand& item) {
  if (!item.place || !item.place->is_input() || mismatches.empty()) return;
  std::set<std::string> fields;
  for (const Mismatch& mismatch : mismatches) {
    if (mismatch.field) fields.insert(mismatch.field->text());
  }
  const bool is_far = item.value.is_collection() && fields.size() > 2;
  if (!is_far && distance < kOutOfReach) return;
  distance = std::min(distance, size_of(item.value));
  mismatches = {{Mismatch::Kind::kUnlisted, mismatches[0].statement, item.place, item.value,
                 rego::Value(), chosen ? chosen->parent : nullptr}};
}

void Candidate::blame_list(const PlacePointer& list) {
  if (!list || !list->is_input() || mismatches.size() != 1) return;
  Mismatch& only = mismatches[0];
  if (only.kind != Mismatch::Kind::kDiffers || only.field->parent != list) return;
  only.kind = Mismatch::Kind::kLacks;
  only.field = list;
  if (is_near(only.found, only.wanted)) return;
  only.found = {};
  distance = only.distance = 1;
}

}  // namespace verbatim::diagnosis
