#include "initdata/visit.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/escape.h"
#include "base/file.h"
#include "base/names.h"
#include "initdata/survey.h"
#include "manifest/folder.h"

namespace verbatim::initdata {
namespace {

using Texts = std::vector<std::string>;

// genpolicy's documents are about ten times the size of their annotations.
constexpr size_t kMaxInflation = 32;
// Each may have inflated to the limit before it failed.
constexpr size_t kMaxBrokenDocuments = 10;

class Visit {
 public:
  Visit(const std::optional<std::string>& workload, const SourceVisitor& visitor)
      : picks_by_name_(workload.has_value()), survey_(workload), visitor_(visitor) {}

  void read_manifest(const InputFile& file) {
    const std::optional<Survey::File> found = survey(file);
    if (!found) return;
    for_first_source_ = survey_.with_missing("manifest", found->warnings);
    deliver(file, *found);
    if (!has_outcome_) {
      within(display_name(file.path),
             [&] { throw survey_.nothing_found("manifest", found->warnings); });
    }
    warn(file.path, for_first_source_);
  }

  void read_folder(const std::string& path) {
    const manifest::Folder folder = manifest::list_folder(path);
    if (visitor_.on_warning) std::ranges::for_each(folder.warnings, visitor_.on_warning);
    for (const BadInput& problem : folder.problems) report(problem);
    // Which workloads a name picks is known only at the end.
    std::vector<std::pair<InputFile, Survey::File>> waiting;
    for (const std::string& name : folder.manifests) {
      InputFile file{.path = name, .is_from_folder = true};
      if (!attempt([&] { file.bytes = read_file(name); })) continue;
      std::optional<Survey::File> found = survey(file);
      if (!found) continue;
      warn(name, found->warnings);
      if (!picks_by_name_) {
        deliver(file, *found);
      } else if (!found->documents.empty() || !found->without.empty()) {
        waiting.emplace_back(std::move(file), std::move(*found));
      }
    }
    for (const auto& [file, found] : waiting) deliver(file, found);
    if (!has_outcome_) within(path, [&] { throw survey_.nothing_found("folder", {}); });
    warn(path, survey_.with_missing("folder", {}));
  }

 private:
  void report(const BadInput& problem) {
    if (!visitor_.on_problem) throw problem;
    has_outcome_ = true;
    visitor_.on_problem(problem);
  }

  template <typename Action>
  bool attempt(Action action) {
    try {
      action();
      return true;
    } catch (const BadInput& problem) {
      report(problem);
      return false;
    }
  }

  void warn(const std::string& path, const Texts& warnings) const {
    if (!visitor_.on_warning) return;
    for (const std::string& warning : warnings) {
      visitor_.on_warning(printable(display_name(path)) + ": " + warning);
    }
  }

  std::optional<Survey::File> survey(const InputFile& file) {
    const std::string name = display_name(file.path);
    std::vector<BadInput> problems;
    const auto note = [&](const BadInput& problem) {
      problems.push_back(problem);
      problems.back().add_place(name);
    };
    std::optional<Survey::File> found;
    attempt([&] { found = within(name, [&] { return survey_.add(file.bytes, note); }); });
    for (const BadInput& problem : problems) report(problem);
    return found;
  }

  void deliver(const InputFile& file, const Survey::File& found) {
    const std::string name = display_name(file.path);
    for (const std::string& workload : found.without) {
      if (visitor_.on_workload_without && survey_.is_chosen(workload)) {
        visitor_.on_workload_without(workload, file);
      }
    }
    InflationBudget budget(std::max(InflationBudget::kLeast, kMaxInflation * file.bytes.size()));
    size_t broken = 0;
    for (const Encoded& document : found.documents) {
      if (!survey_.is_chosen(document.workload)) continue;
      if (broken == kMaxBrokenDocuments) {
        return report(
            {"broken_documents", fmt::format("{}: after {} broken documents, the rest are not read",
                                             printable(name), broken)});
      }
      Source source;
      if (!attempt([&] { source = within(name, [&] { return document.decode(); }); })) {
        ++broken;
        continue;
      }
      if (!attempt([&] { within(name, [&] { budget.charge(source.measured.size()); }); })) return;
      source.form = Form::kManifest;
      source.place = name + ": " + source.workload;
      std::ranges::move(std::exchange(for_first_source_, {}), std::back_inserter(source.warnings));
      has_outcome_ = true;
      visitor_.on_source(std::move(source), file);
    }
  }

  bool picks_by_name_;
  Survey survey_;
  const SourceVisitor& visitor_;
  Texts for_first_source_;
  bool has_outcome_ = false;
};

}  // namespace

void visit_sources(const std::string& path, const std::optional<std::string>& workload,
                   const SourceVisitor& visitor) {
  if (manifest::is_folder(path)) return Visit(workload, visitor).read_folder(path);
  const InputFile file{path, read_file(path)};
  const std::string name = display_name(path);
  if (within(name, [&] { return detect_form(file.bytes); }) == Form::kManifest) {
    return Visit(workload, visitor).read_manifest(file);
  }
  visitor.on_source(read_source(file.bytes, name, workload), file);
}

bool is_default_for_peer_pods(const Source& source) {
  return source.annotation == manifest::kInitdataKey;
}

void prefer_workloads(std::vector<Source>& sources) {
  if (std::ranges::all_of(sources, is_default_for_peer_pods)) return;
  Texts warnings;
  for (const Source& source : sources) {
    if (!is_default_for_peer_pods(source)) continue;
    for (const std::string& warning : source.warnings) {
      warnings.push_back(printable(source.workload) + ": " + warning);
    }
    warnings.push_back(fmt::format("the init-data of {} is left out; choose it with --workload",
                                   quote(source.workload)));
  }
  std::erase_if(sources, is_default_for_peer_pods);
  std::ranges::move(warnings, std::back_inserter(sources.front().warnings));
}

Source only_source(std::vector<Source> sources, std::string_view name) {
  prefer_workloads(sources);
  if (sources.size() == 1) return std::move(sources.front());
  Texts names;
  names.reserve(sources.size());
  for (const Source& source : sources) names.push_back(source.workload);
  throw BadInput("several_workloads",
                 fmt::format("{}: {} workloads have a document; choose one with --workload: {}",
                             printable(name), sources.size(), listed(names)));
}

}  // namespace verbatim::initdata
