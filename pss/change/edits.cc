// Where to edit is a guess, and rendering is the judge: edits stand only if each object that they
// touch is in the plan, and comes out with exactly its own patch.
//
// Rendering takes as long as the source is large, so all edits are tried at once. An object that
// comes out wrong is traced to the edits of its own template, and the rest are tried again. Only a
// failure that names no object makes the search split the edits in halves.

#include "pss/change/edits.h"

#include <functional>
#include <set>

#include "base/escape.h"
#include "pss/change/origins.h"
#include "pss/change/plan.h"

namespace verbatim::pss {
namespace {

using Match = Workspace::Match;

// The search for one case's edits.
struct Attempt {
  const Case* planned = nullptr;
  Match match = {};
  Patch patch;
  std::vector<const Origins::Written*> untried;  // Templates, the likeliest first.

  std::string file;
  std::vector<manifest::Edit> edits;
  std::string refusal;  // The first, which is about the likeliest place.

  void refuse(const std::string& why) {
    if (refusal.empty()) refusal = file.empty() ? why : printable(file) + ": " + why;
  }

  bool writes_to(const Site& site) const {
    return file == site.file && std::ranges::any_of(edits, [&](const manifest::Edit& edit) {
             return std::ranges::mismatch(site.path, edit.path).in1 == site.path.end();
           });
  }
};

using Attempts = std::vector<Attempt*>;

// Given some attempts that stand and a trial, returns those of the trial that it has refused.
// Throws Error if something is wrong, and it cannot tell which is to blame.
using Judge = std::function<std::set<Attempt*>(const Attempts& all, const Attempts& trial)>;

// Moves to `standing` those of `trial` that pass together with it.
void sift(Attempts trial, Attempts& standing, const Judge& judge) {
  while (!trial.empty()) {
    Attempts all = standing;
    all.insert(all.end(), trial.begin(), trial.end());
    std::set<Attempt*> refused;
    try {
      refused = judge(all, trial);
    } catch (const Error& error) {
      if (trial.size() == 1) return trial[0]->refuse(error.what());
      const auto middle = trial.begin() + std::ssize(trial) / 2;
      sift({trial.begin(), middle}, standing, judge);
      return sift({middle, trial.end()}, standing, judge);
    }
    if (refused.empty()) {
      standing = std::move(all);
      return;
    }
    std::erase_if(trial, [&](Attempt* attempt) { return refused.contains(attempt); });
  }
}

std::map<std::string, Attempts> by_file(const Attempts& attempts) {
  std::map<std::string, Attempts> files;
  for (Attempt* attempt : attempts) files[attempt->file].push_back(attempt);
  return files;
}

class Search {
 public:
  Search(const std::vector<Case>& plan, const Workspace& workspace)
      : workspace_(workspace), plan_(plan, workspace), origins_(workspace.repository()) {
    for (const Case& planned : plan) {
      if (planned.classification.category == Category::kManifestFix)
        attempts_.push_back({&planned});
    }
  }

  Edits run() {
    Attempts open;
    for (Attempt& attempt : attempts_) {
      if (start(attempt)) open.push_back(&attempt);
    }
    while (!open.empty()) {
      Attempts trial;
      std::ranges::copy_if(open, std::back_inserter(trial),
                           [&](Attempt* one) { return aim(*one); });
      sift(editable(trial), standing_, std::bind_front(&Search::judge_rendering, this));
      for (const Attempt* attempt : standing_) edits_.file_of[attempt->planned] = attempt->file;
      std::erase_if(open, [&](const Attempt* attempt) {
        return attempt->untried.empty() || edits_.file_of.contains(attempt->planned);
      });
    }
    for (const Attempt& attempt : attempts_) {
      if (attempt.refusal.empty() || edits_.file_of.contains(attempt.planned)) continue;
      edits_.refusals[attempt.planned] = attempt.refusal;
    }
    return std::move(edits_);
  }

 private:
  // Whether there is something to edit.
  bool start(Attempt& attempt) {
    try {
      std::vector<Match> matches = workspace_.preferred(plan_.objects_of(*attempt.planned));
      const bool is_made = !matches.empty();
      std::erase_if(matches, [&](const Match& match) {
        return !match.object->violates(attempt.planned->record.standard);
      });
      if (is_made && matches.empty()) return false;
      // Overlays of one base leave nothing to choose.
      if (matches.size() > 1 && have_one_origin(matches)) matches.resize(1);
      attempt.match = workspace_.only(matches);
      attempt.patch = patch_for(*attempt.planned, *attempt.match.object);
      attempt.untried = origins_.templates_of(attempt.match);
      return true;
    } catch (const Error& error) {
      attempt.refuse(error.what());
      return false;
    }
  }

  bool have_one_origin(const std::vector<Match>& matches) {
    const std::vector<Site> first = origins_.sites_of(matches[0]);
    return !first.empty() && std::ranges::all_of(matches, [&](const Match& match) {
      return origins_.sites_of(match) == first;
    });
  }

  // Whether it has edits for its next place.
  bool aim(Attempt& attempt) {
    const Source& source = *attempt.match.source;
    try {
      if (source.kind == Source::Kind::kHelmRelease) {
        attempt.edits =
            origins_.values_of(source).edits_of(attempt.match.object->id, attempt.patch);
        attempt.file = source.files.back();
        return true;
      }
      if (attempt.untried.empty()) {
        throw BadInput("not_editable", "none of the files of " + quote(source.place()) +
                                           " has its pod template written out");
      }
      const auto& [site, workload] = *attempt.untried.front();
      attempt.untried.erase(attempt.untried.begin());
      attempt.file = site.file;
      if (source.kind == Source::Kind::kKustomization) plan_.require_no_direct_use(workload);
      const Pod written = read_pod(manifest::to_json(*workload.pod));
      for (const Setting& setting : attempt.patch) {
        if (written.find_container(setting.container) != nullptr) continue;
        throw BadInput("no_container", "the container " + quote_start(setting.container) +
                                           " is not here; set its securityContext in the overlay "
                                           "or patch that adds it, and run this again");
      }
      attempt.edits = edits_of(attempt.patch, written);
      for (manifest::Edit& edit : attempt.edits) edit.path = site.path + edit.path;
      return true;
    } catch (const Error& error) {
      attempt.refuse(error.what());
      return false;
    }
  }

  // Those whose edits can be written, which is found without rendering.
  Attempts editable(const Attempts& trial) {
    Attempts kept;
    for (const auto& [file, attempts] : by_file(trial)) {
      try {
        workspace_.require_editable(file);
        if (!committed_.contains(file)) {
          committed_[file] = workspace_.repository().committed_bytes(file);
        }
      } catch (const Error& error) {
        for (Attempt* attempt : attempts) attempt->refuse(error.what());
        continue;
      }
      Attempts standing;
      sift(attempts, standing, [&](const Attempts& all, const Attempts&) {
        changes_of(all);
        return std::set<Attempt*>();
      });
      kept.insert(kept.end(), standing.begin(), standing.end());
    }
    return kept;
  }

  std::vector<FileChange> changes_of(const Attempts& all) const {
    std::vector<FileChange> changes;
    for (const auto& [file, attempts] : by_file(all)) {
      std::vector<manifest::Edit> edits;
      for (const Attempt* attempt : attempts) {
        edits.insert(edits.end(), attempt->edits.begin(), attempt->edits.end());
      }
      changes.push_back({file, manifest::with_edits(committed_.at(file), edits)});
    }
    return changes;
  }

  // The attempts that write where `difference` seems to come from.
  Attempts causes_of(const Workspace::Difference& difference, const Attempts& attempts) {
    Attempts causes;
    for (const Site& site : origins_.sites_of({difference.source, difference.before})) {
      std::ranges::copy_if(attempts, std::back_inserter(causes),
                           [&](const Attempt* attempt) { return attempt->writes_to(site); });
    }
    return causes;
  }

  std::set<Attempt*> judge_rendering(const Attempts& all, const Attempts& trial) {
    const std::vector<FileChange> changes = changes_of(all);
    const std::vector<Workspace::Difference> differences = workspace_.effect_of(changes);
    std::set<Attempt*> refused = without_effect(differences, trial);
    if (!refused.empty()) return refused;
    std::vector<std::vector<Fixed>> fixed;
    std::optional<std::string> fault;
    for (const Workspace::Difference& difference : differences) {
      try {
        fixed.push_back(plan_.fixed_by(difference));
      } catch (const Error& error) {
        if (!fault) fault = error.what();
        for (Attempt* cause : causes_of(difference, trial)) {
          cause->refuse(error.what());
          refused.insert(cause);
        }
      }
    }
    if (!refused.empty()) return refused;
    if (fault) throw BadInput("side_effect", *fault);
    if (!without_effect(differences, standing_).empty()) {
      throw BadInput("side_effect", "the edit would undo that of another workload");
    }
    keep(changes, differences, fixed, all);
    return {};
  }

  static std::set<Attempt*> without_effect(const std::vector<Workspace::Difference>& differences,
                                           const Attempts& attempts) {
    std::set<const Rendered*> changed;
    for (const Workspace::Difference& difference : differences) changed.insert(difference.before);
    std::set<Attempt*> idle;
    for (Attempt* attempt : attempts) {
      if (changed.contains(attempt->match.object)) continue;
      attempt->refuse(
          "rendered again, the workload is unchanged; an overlay or a template overrides the edit");
      idle.insert(attempt);
    }
    return idle;
  }

  void keep(const std::vector<FileChange>& changes,
            const std::vector<Workspace::Difference>& differences,
            const std::vector<std::vector<Fixed>>& fixed, const Attempts& all) {
    edits_.files.clear();
    for (const FileChange& change : changes) edits_.files[change.path].change = change;
    std::map<const Rendered*, std::string> file_of;
    for (const Attempt* attempt : all) file_of.try_emplace(attempt->match.object, attempt->file);
    for (size_t i = 0; i < differences.size(); ++i) {
      std::string& file = file_of[differences[i].before];
      if (file.empty()) {
        const Attempts causes = causes_of(differences[i], all);
        const auto is_edited = [&](const std::string& one) { return edits_.files.contains(one); };
        file = causes.empty() ? *std::ranges::find_if(differences[i].source->files, is_edited)
                              : causes[0]->file;
      }
      std::ranges::copy(fixed[i], std::back_inserter(edits_.files.at(file).fixed));
    }
  }

  const Workspace& workspace_;
  PlanIndex plan_;
  Origins origins_;
  std::vector<Attempt> attempts_;
  Attempts standing_;
  std::map<std::string, std::string> committed_;  // Each file's bytes.
  Edits edits_;                                   // Of `standing_`.
};

}  // namespace

Edits find_edits(const std::vector<Case>& plan, const Workspace& workspace) {
  return Search(plan, workspace).run();
}

}  // namespace verbatim::pss
