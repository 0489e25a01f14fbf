// Where to edit is a guess, and rendering is the judge: a change stands only if each object that it
// touches is in the plan, and comes out with exactly its own patch.

#include "pss/change/fix.h"

#include <fmt/core.h>

#include "base/escape.h"
#include "base/file.h"
#include "pss/change/helm_values.h"
#include "pss/change/texts.h"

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
  return object.is_workload && record.id.kind == object.id.kind &&
         record.id.name == object.id.name &&
         (record.id.namespace_name.empty() || object.id.namespace_name.empty()) &&
         images_in(record.pod) == images_in(object.body);
}

// The source may have moved on since the cluster was read, so the plan's patch is never trusted.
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

class Fixer {
 public:
  Fixer(const Case& planned, const std::vector<Case>& plan, const Workspace& workspace)
      : planned_(planned), plan_(plan), workspace_(workspace) {}

  Result run() {
    try {
      match_ = locate();
      if (!violates(*match_.object)) {
        return {"fixed_in_git", "the committed source passes; it remains to be applied"};
      }
      find_change(patch_for(planned_, *match_.object));
    } catch (const Error& error) {
      return {"refused", error.what()};
    }
    return propose();
  }

 private:
  bool violates(const Rendered& object) const {
    return object.is_workload && !check(read_pod(object.body), planned_.record.standard).empty();
  }

  Match locate() const {
    std::vector<Match> exact;
    std::vector<Match> likely;
    for (const Match& match : workspace_.objects()) {
      if (match.object->is_workload && match.object->id == planned_.record.id) {
        exact.push_back(match);
      } else if (may_be_same(planned_.record, *match.object)) {
        likely.push_back(match);
      }
    }
    return workspace_.only(exact.empty() ? likely : exact);
  }

  void find_change(const Patch& patch) {
    const Repository& repository = workspace_.repository();
    if (match_.source->kind == Source::Kind::kHelmRelease) {
      return accept(change_helm_values(repository, match_, patch));
    }
    Words refusals;
    for (const std::string& file : match_.source->files) {
      for (const manifest::Path& path : likely_pods(file)) {
        try {
          return within(file, [&] { accept(edited(file, path, patch)); });
        } catch (const Error& error) {
          refusals.emplace_back(error.what());
        }
      }
    }
    throw BadInput("not_editable",
                   refusals.empty() ? "no resource of its kustomization holds it" : refusals[0]);
  }

  // Kustomize may have added to the name.
  std::vector<manifest::Path> likely_pods(const std::string& file) const {
    const Identity& id = match_.object->id;
    const bool is_plain = match_.source->kind == Source::Kind::kManifest;
    const manifest::Manifest objects = read_source_file(file);
    std::vector<manifest::Path> paths;
    for (const manifest::Workload& workload : objects.workloads) {
      if (is_plain ? workload.full_name() == id.full_name()
                   : workload.kind == id.kind && id.name.find(workload.name) != id.name.npos) {
        if (!is_plain) require_no_direct_use(workload);
        paths.push_back(manifest::path_to(objects.documents, *workload.pod));
      }
    }
    return paths;
  }

  // A base may also be applied by itself, without the overlay that gives it a safe image or user.
  void require_no_direct_use(const manifest::Workload& base) const {
    for (const Case& one : plan_) {
      const Identity& id = one.record.id;
      if (one.classification.category == Category::kManifestFix || id.kind != base.kind ||
          id.name != base.name) {
        continue;
      }
      const bool is_rendered = std::ranges::any_of(
          workspace_.objects(), [&](const Match& match) { return match.object->id == id; });
      if (!is_rendered && images_in(one.record.pod) == images_in(manifest::to_json(*base.pod))) {
        throw BadInput("side_effect", "the base itself may be applied as " +
                                          printable(id.full_name()) +
                                          ", which has no manifest_fix");
      }
    }
  }

  manifest::Manifest read_source_file(const std::string& file) const {
    return within(file, [&] {
      return manifest::read_manifest(read_file(workspace_.repository().copy_of(file)));
    });
  }

  FileChange edited(const std::string& file, const manifest::Path& path, const Patch& patch) const {
    const Json documents = manifest::to_json(read_source_file(file).documents);
    const Json* holder = manifest::value_at(documents, path);
    std::vector<manifest::Edit> edits = edits_of(patch, read_pod(holder ? *holder : Json()));
    for (manifest::Edit& edit : edits) edit.path = path + edit.path;
    return {file, manifest::with_edits(workspace_.repository().committed_bytes(file), edits)};
  }

  // The cases of the plan that are made from `object`.
  std::vector<const Case*> cases_of(const Rendered& object) const {
    std::vector<const Case*> cases;
    for (const Case& one : plan_) {
      if ((object.is_workload && one.record.id == object.id) || may_be_same(one.record, object)) {
        cases.push_back(&one);
      }
    }
    return cases;
  }

  void accept(const FileChange& change) {
    std::vector<Fixed> fixed;
    for (const auto& [before, after] : workspace_.effect_of(change)) {
      const std::string name = printable(before->id.full_name());
      const std::vector<const Case*> cases = cases_of(*before);
      if (cases.empty() || !std::ranges::all_of(cases, [](const Case* one) {
            return one->classification.category == Category::kManifestFix;
          })) {
        throw BadInput("side_effect",
                       "the edit would also change " + name + ", which has no manifest_fix");
      }
      for (const Case* one : cases) {
        Patch patch = patch_for(*one, *before);
        if (patched(before->body, patch).dump() != after.dump()) {
          throw BadInput("side_effect", "rendered again, " + name +
                                            " does not get just its patch; an overlay or a "
                                            "template overrides it, or containers share a value");
        }
        fixed.push_back({one, before, std::move(patch)});
      }
    }
    if (std::ranges::count(fixed, match_.object, &Fixed::before) == 0) {
      throw BadInput(
          "no_effect",
          "rendered again, the workload is unchanged; an overlay or a template overrides the edit");
    }
    change_ = change;
    fixed_ = std::move(fixed);
  }

  Result propose() const {
    Words still_violating;
    for (const auto& [source, object] : workspace_.objects()) {
      if (source == match_.source && violates(*object) &&
          std::ranges::count(fixed_, object, &Fixed::before) == 0) {
        still_violating.push_back(object->id.full_name() +
                                  (object->is_helm_test ? " (for `helm test`)" : ""));
      }
    }
    PullRequest request = fix_request(fixed_, change_.path, still_violating);
    // A branch from another base, or without the steps for init-data, is not this change.
    std::string purpose = workspace_.repository().base_branch() + ":" + change_.path;
    for (const Fixed& one : fixed_) {
      purpose += one.before->id.full_name() + json_of(one.patch).dump();
      if (one.invalidates_initdata()) purpose += "init-data";
    }
    request.branch = branch_name("fix", fixed_[0].before->id.full_name(), purpose);
    Result result = workspace_.propose(change_, request);
    result.invalidates_initdata = std::ranges::any_of(fixed_, &Fixed::invalidates_initdata);
    if (result.invalidates_initdata) {
      result.why = "this invalidates the pod's init-data; the text has the steps to renew it";
    }
    return result;
  }

  const Case& planned_;
  const std::vector<Case>& plan_;
  const Workspace& workspace_;
  Match match_ = {};
  FileChange change_;
  std::vector<Fixed> fixed_;
};

}  // namespace

Result fix(const Case& planned, const std::vector<Case>& plan, const Workspace& workspace) {
  const Classification& result = planned.classification;
  if (result.category == Category::kManifestFix) return Fixer(planned, plan, workspace).run();
  if (result.category == Category::kImageFix) {
    return {.status = "issue", .why = result.reason, .request = image_issue(planned)};
  }
  if (result.category == Category::kNeedsPrivilege) {
    return {.status = "isolate", .why = result.reason, .request = isolation_advice(planned)};
  }
  return {"unknown", result.reason + "; to settle it: " + result.evidence};
}

}  // namespace verbatim::pss
