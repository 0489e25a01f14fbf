#include "pss/change/plan.h"

#include <fmt/core.h>

#include "base/escape.h"

namespace verbatim::pss {
namespace {

using Match = Workspace::Match;

Words images_in(const Json& holder) {
  Words images;
  for (const Container& one : read_pod(holder).containers) images.push_back(one.image);
  return images;
}

// A manifest may leave its namespace to `kubectl apply`. Then a name alone proves too little.
bool may_be_same(const Record& record, const Rendered& object) {
  return (record.id.namespace_name.empty() || object.id.namespace_name.empty()) &&
         images_in(record.pod) == images_in(object.body);
}

template <typename Index>
const typename Index::mapped_type& named(const Index& index, const std::string& kind,
                                         const std::string& name) {
  static const typename Index::mapped_type none;
  const auto found = index.find({kind, name});
  return found == index.end() ? none : found->second;
}

bool is_manifest_fix(const Case* one) {
  return one->classification.category == Category::kManifestFix;
}

}  // namespace

PlanIndex::PlanIndex(const std::vector<Case>& plan, const Workspace& workspace) {
  for (const Case& one : plan) cases_[{one.record.id.kind, one.record.id.name}].push_back(&one);
  for (const Match& match : workspace.objects()) {
    const Identity& id = match.object->id;
    if (match.object->is_workload) objects_[{id.kind, id.name}].push_back(match);
  }
}

std::vector<Match> PlanIndex::objects_of(const Case& planned) const {
  const Record& record = planned.record;
  std::vector<Match> exact;
  std::vector<Match> likely;
  for (const Match& match : named(objects_, record.id.kind, record.id.name)) {
    if (match.object->id == record.id) {
      exact.push_back(match);
    } else if (may_be_same(record, *match.object)) {
      likely.push_back(match);
    }
  }
  return exact.empty() ? likely : exact;
}

std::vector<Fixed> PlanIndex::fixed_by(const Workspace::Difference& difference) const {
  const Rendered& before = *difference.before;
  const std::string name = printable(before.id.full_name());
  std::vector<const Case*> cases;
  for (const Case* one : named(cases_, before.id.kind, before.id.name)) {
    if (before.is_workload && (one->record.id == before.id || may_be_same(one->record, before))) {
      cases.push_back(one);
    }
  }
  if (cases.empty() || !std::ranges::all_of(cases, is_manifest_fix)) {
    throw BadInput("side_effect",
                   fmt::format("the edit would also change {}, from {}, which has no manifest_fix",
                               name, quote(difference.source->place())));
  }
  std::vector<Fixed> fixed;
  for (const Case* one : cases) {
    Patch patch = patch_for(*one, before);
    if (patched(before.body, patch).dump() != difference.after.dump()) {
      throw BadInput("side_effect", "rendered again, " + name +
                                        " does not get just its patch; an overlay or a "
                                        "template overrides it, or containers share a value");
    }
    fixed.push_back({one, &before, std::move(patch)});
  }
  return fixed;
}

void PlanIndex::require_no_direct_use(const manifest::Workload& base) const {
  for (const Case* one : named(cases_, base.kind, base.name)) {
    if (is_manifest_fix(one)) continue;
    const Identity& id = one->record.id;
    const bool is_rendered =
        std::ranges::any_of(named(objects_, id.kind, id.name),
                            [&](const Match& match) { return match.object->id == id; });
    if (!is_rendered && images_in(one->record.pod) == images_in(manifest::to_json(*base.pod))) {
      throw BadInput("side_effect", "the base itself may be applied as " +
                                        printable(id.full_name()) + ", which has no manifest_fix");
    }
  }
}

Patch patch_for(const Case& planned, const Rendered& object) {
  Record record = planned.record;
  record.pod = object.body;
  if (planned.classification.by_model) {
    const Patch& patch = planned.classification.patch;
    const auto why = objection_to(patch, record.pod, planned.images, record.standard);
    if (why) throw BadInput("patch_refused", "the model's patch is refused: " + *why);
    return patch;
  }
  Classification again = classify(record, planned.images);
  if (again.category == Category::kManifestFix) return std::move(again.patch);
  throw BadInput("patch_refused",
                 fmt::format("as committed, it is {}: {}", name_of(again.category), again.reason));
}

}  // namespace verbatim::pss
