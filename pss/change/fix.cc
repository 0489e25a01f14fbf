#include "pss/change/fix.h"

#include <set>

#include "pss/change/edits.h"

namespace verbatim::pss {
namespace {

// Puts the edited files on branches, each when its first case is reported.
class Proposals {
 public:
  Proposals(const Edits& edits, const Workspace& workspace, Branches branches)
      : edits_(edits), workspace_(workspace) {
    Words files;
    for (const auto& [file, fix] : edits.files) {
      files.push_back(file);
      branch_of_[file] = file;
      for (const Fixed& one : fix.fixed) {
        fixed_.insert(one.before);
        if (one.invalidates_initdata()) invalidated_.insert(one.planned);
      }
    }
    if (branches == Branches::kOne) join(files);
    // One file of values can mask another, so neither was judged by itself.
    for (const Source& source : workspace.sources()) {
      if (source.kind == Source::Kind::kHelmRelease) join(source.files);
    }
  }

  const Result& result_for(const Case& planned, const std::string& file) {
    const std::string& branch = branch_of_.at(file);
    if (!results_.contains(branch)) results_[branch] = propose(branch);
    Result& result = results_.at(branch);
    result.file = file;
    result.invalidates_initdata = invalidated_.contains(&planned);
    result.why = result.invalidates_initdata
                     ? "this invalidates the pod's init-data; the text has the steps to renew it"
                     : "";
    return result;
  }

 private:
  void join(const Words& files) {
    std::set<std::string> branches;
    for (const std::string& file : files) {
      if (branch_of_.contains(file)) branches.insert(branch_of_.at(file));
    }
    for (auto& [file, branch] : branch_of_) {
      if (branches.contains(branch)) branch = *branches.begin();
    }
  }

  Words still_violating(const Words& files, Standard standard) const {
    const std::set<std::string> edited(files.begin(), files.end());
    std::set<const Source*> sources;
    for (const Source& source : workspace_.sources()) {
      const auto is_edited = [&](const std::string& file) { return edited.contains(file); };
      if (std::ranges::any_of(source.files, is_edited)) sources.insert(&source);
    }
    std::set<std::string> names;
    for (const auto& [source, object] : workspace_.objects()) {
      if (sources.contains(source) && !fixed_.contains(object) && object->violates(standard)) {
        names.insert(object->id.full_name() + (object->is_helm_test ? " (for `helm test`)" : ""));
      }
    }
    return {names.begin(), names.end()};
  }

  Result propose(const std::string& branch) const {
    std::vector<FileChange> changes;
    Words files;
    std::vector<Fixed> fixed;
    // A branch from another base, or without the steps for init-data, is not this change.
    std::string purpose = workspace_.repository().base_branch();
    for (const auto& [file, its_branch] : branch_of_) {
      if (its_branch != branch) continue;
      const FileFix& fix = edits_.files.at(file);
      changes.push_back(fix.change);
      files.push_back(file);
      purpose += ":" + file;
      for (const Fixed& one : fix.fixed) {
        fixed.push_back(one);
        purpose += one.before->id.full_name() + json_of(one.patch).dump();
        if (one.invalidates_initdata()) purpose += "init-data";
      }
    }
    const Fixed& first = fixed.at(0);
    PullRequest request =
        fix_request(fixed, files, still_violating(files, first.planned->record.standard));
    request.branch = branch_name("fix", first.before->id.full_name(), purpose);
    return workspace_.propose(changes, request);
  }

  const Edits& edits_;
  const Workspace& workspace_;
  std::map<std::string, std::string> branch_of_;  // For each file, the first of its branch.
  std::set<const Rendered*> fixed_;
  std::set<const Case*> invalidated_;
  std::map<std::string, Result> results_;
};

Result result_without_branch(const Case& planned, const Edits& edits) {
  const Classification& result = planned.classification;
  if (result.category == Category::kImageFix) {
    return {.status = "issue", .why = result.reason, .request = image_issue(planned)};
  }
  if (result.category == Category::kNeedsPrivilege) {
    return {.status = "isolate", .why = result.reason, .request = isolation_advice(planned)};
  }
  if (result.category == Category::kUnknown) {
    return {"unknown", result.reason + "; to settle it: " + result.evidence};
  }
  if (edits.refusals.contains(&planned)) return {"refused", edits.refusals.at(&planned)};
  return {"fixed_in_git", "the committed source passes; it remains to be applied"};
}

}  // namespace

void fix(const std::vector<Case>& plan, const Workspace& workspace, Branches branches,
         const std::function<void(const Case&, const Result&)>& report) {
  const Edits edits = find_edits(plan, workspace);
  Proposals proposals(edits, workspace, branches);
  for (const Case& planned : plan) {
    if (const auto file = edits.file_of.find(&planned); file != edits.file_of.end()) {
      report(planned, proposals.result_for(planned, file->second));
    } else {
      report(planned, result_without_branch(planned, edits));
    }
  }
}

}  // namespace verbatim::pss
