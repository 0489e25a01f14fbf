// Charts name their values freely, and templates cannot be run backwards. So this asks the chart:
// it gives each value that is named like a securityContext its own runAsGroup, renders once, and
// sees which number arrives in which container.

#include "pss/change/helm_values.h"

#include "base/escape.h"
#include "base/file.h"
#include "base/text.h"

namespace verbatim::pss {
namespace {

using manifest::Path;

constexpr size_t kFirstMarker = 900'000;

void find_candidates(const Json& values, const Path& path, std::vector<Path>& candidates) {
  if (!values.is_object()) return;
  for (const auto& [key, value] : values.object()) {
    const Path inner = path + Path{key};
    if (!key.ends_with("securityContext") && !key.ends_with("SecurityContext")) {
      find_candidates(value, inner, candidates);
    } else if ((value.is_null() || value.is_object()) &&
               std::ranges::count(candidates, inner) == 0) {
      candidates.push_back(inner);
    }
  }
}

std::vector<Path> candidates_of(const Repository& repository, const Source& release) {
  std::vector<Path> candidates;
  for (const std::string& file : release.files) {
    within(file, [&] {
      const std::string text = decode_text_file(read_file(repository.copy_of(file)));
      for (const manifest::NodePointer& document : manifest::read_documents(text)) {
        find_candidates(manifest::to_json(*document), {}, candidates);
      }
    });
  }
  return candidates;
}

// The pod of the workload, with the markers.
Json render_marked(const Repository& repository, Workspace::Match match,
                   const std::vector<Path>& candidates) {
  Json values = Json::Object();
  for (size_t i = 0; i < candidates.size(); ++i) {
    values = manifest::with_value(values, candidates[i] + Path{"runAsGroup"}, kFirstMarker + i);
  }
  const std::string file = repository.scratch_path("markers.json");
  write_file(file, values.dump());
  for (Rendered& object : match.source->render(repository, file)) {
    if (object.id == match.object->id) return std::move(object.body);
  }
  return {};
}

std::optional<size_t> marker_in(const Json& pod, const std::string& name) {
  for (const std::string_view list : kContainerLists) {
    for (const Field& container : Field(pod)["spec"][list].items()) {
      const Json& group = container["securityContext"]["runAsGroup"].json();
      if (container["name"].text() == name) return number_in(group.dump());
    }
  }
  return std::nullopt;
}

}  // namespace

FileChange change_helm_values(const Repository& repository, Workspace::Match match,
                              const Patch& patch) {
  const std::vector<Path> candidates = candidates_of(repository, *match.source);
  const Json marked = render_marked(repository, match, candidates);
  std::vector<manifest::Edit> edits;
  for (const Setting& setting : patch) {
    const size_t marker = marker_in(marked, setting.container).value_or(0);
    if (marker < kFirstMarker || marker >= kFirstMarker + candidates.size()) {
      throw BadInput("no_helm_value",
                     "no value of the chart sets the securityContext of container " +
                         quote_start(setting.container));
    }
    edits.push_back({Path{size_t{0}} + candidates[marker - kFirstMarker] + setting.field_path(),
                     setting.value});
  }
  const std::string& file = match.source->files.back();
  return {file, within(file, [&] { return with_edits(repository.committed_bytes(file), edits); })};
}

}  // namespace verbatim::pss
