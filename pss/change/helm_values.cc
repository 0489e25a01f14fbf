// Charts name their values freely, and templates cannot be run backwards. So this asks the chart:
// it gives each value that is named like a securityContext its own runAsGroup, renders once, and
// sees which number arrives in which container.

#include "pss/change/helm_values.h"

#include <filesystem>
#include <set>

#include "base/base64.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/text.h"

namespace verbatim::pss {
namespace {

using manifest::Path;

constexpr size_t kFirstMarker = 900'000;

void find_candidates(const Json& values, const Path& path, std::set<Path>& candidates) {
  if (!values.is_object()) return;
  for (const auto& [key, value] : values.object()) {
    const Path inner = path + Path{key};
    if (!key.ends_with("securityContext") && !key.ends_with("SecurityContext")) {
      find_candidates(value, inner, candidates);
    } else if (value.is_null() || value.is_object()) {
      candidates.insert(inner);
    }
  }
}

// A template of our own prints them, so Helm itself deals with subcharts, archives and aliases.
Json merged_values(const Repository& repository, const Source& release) {
  namespace fs = std::filesystem;
  constexpr std::string_view kKey = "verbatimValues: ";
  const std::string name = "templates/verbatim-prints-the-values.yaml";
  const fs::path file = fs::path(repository.copy_of(release.path)) / name;
  std::error_code writing_will_report_it;
  fs::create_directories(file.parent_path(), writing_will_report_it);
  write_file(file, std::string(kKey) + "{{ toJson .Values | b64enc }}\n");
  std::string output;
  try {
    output = release.helm_template(repository, {"--show-only=" + name});
  } catch (const Error&) {
    fs::remove(file);
    throw;
  }
  fs::remove(file);
  const size_t key = output.find(kKey);
  const Words words = words_of(key == output.npos ? "" : output.substr(key + kKey.size()), "\r\n");
  return words.empty() ? Json() : Json::parse(from_base64(words[0]));
}

std::vector<Path> candidates_of(const Repository& repository, const Source& release) {
  std::set<Path> candidates;
  find_candidates(merged_values(repository, release), {}, candidates);
  // Helm drops those that are null.
  for (const std::string& file : release.files) {
    within(file, [&] {
      const std::string text = decode_text_file(read_file(repository.copy_of(file)));
      for (const manifest::NodePointer& document : manifest::read_documents(text)) {
        find_candidates(manifest::to_json(*document), {}, candidates);
      }
    });
  }
  return {candidates.begin(), candidates.end()};
}

Rendering render_marked(const Repository& repository, const Source& release,
                        const std::vector<Path>& candidates) {
  Json values = Json::Object();
  for (size_t i = 0; i < candidates.size(); ++i) {
    values = manifest::with_value(values, candidates[i] + Path{"runAsGroup"}, kFirstMarker + i);
  }
  const std::string file = repository.scratch_path("markers.json");
  write_file(file, values.dump());
  return release.render(repository, file);
}

std::optional<size_t> marker_in(const Json& pod, const Container& container) {
  const Json* group = manifest::value_at(pod, context_path(container) + Path{"runAsGroup"});
  return group ? number_in(group->dump()) : std::nullopt;
}

}  // namespace

HelmValues::HelmValues(const Repository& repository, const Source& release) {
  try {
    const std::vector<Path> candidates = candidates_of(repository, release);
    for (const Rendered& object : render_marked(repository, release, candidates)) {
      if (!object.is_workload) continue;
      for (const Container& container : read_pod(object.body).containers) {
        const size_t marker = marker_in(object.body, container).value_or(0);
        if (marker < kFirstMarker || marker >= kFirstMarker + candidates.size()) continue;
        paths_[object.id][container.name] = Path{size_t{0}} + candidates[marker - kFirstMarker];
      }
    }
  } catch (const Error& error) {
    failure_ = error.what();
  }
}

std::vector<Path> HelmValues::paths_of(const Identity& workload) const {
  std::vector<Path> paths;
  if (const auto found = paths_.find(workload); found != paths_.end()) {
    for (const auto& [container, path] : found->second) paths.push_back(path);
  }
  return paths;
}

std::vector<manifest::Edit> HelmValues::edits_of(const Identity& workload,
                                                 const Patch& patch) const {
  if (!failure_.empty()) throw BadInput("cannot_render", failure_);
  const auto found = paths_.find(workload);
  std::vector<manifest::Edit> edits;
  for (const Setting& setting : patch) {
    if (found == paths_.end() || !found->second.contains(setting.container)) {
      throw BadInput("no_helm_value",
                     "no value of the chart sets the securityContext of container " +
                         quote_start(setting.container) +
                         "; use a switch of the chart's own, declare as {} the value that its "
                         "template reads, or change the template");
    }
    edits.push_back({found->second.at(setting.container) + setting.field_path(), setting.value});
  }
  return edits;
}

}  // namespace verbatim::pss
