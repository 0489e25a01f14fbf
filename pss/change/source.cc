#include "pss/change/source.h"

#include <filesystem>

#include "base/escape.h"
#include "base/file.h"
#include "base/text.h"
#include "manifest/documents.h"
#include "manifest/folder.h"
#include "manifest/typed.h"
#include "pss/change/kustomization.h"
#include "pss/partial_pod.h"

namespace verbatim::pss {
namespace {

namespace fs = std::filesystem;
using Kind = Source::Kind;

std::string path_in(const std::string& folder, std::string_view name) {
  return normal_path(fs::path(folder) / name);
}

// For an object that has no single meaning, such as one with a repeated key. A change still shows.
Json as_written(const manifest::Node& node) {
  Json::Array parts(1, node.text);
  for (const manifest::NodePointer& child : node.children) parts.push_back(as_written(*child));
  return parts;
}

void add_object(const manifest::Object& object, Rendering& rendering) {
  const manifest::Workload named = object.part(nullptr);
  const Identity id{named.namespace_name, named.kind, named.name};
  try {
    const std::vector<Template> templates = templates_of(object);
    const auto hook =
        templates.empty() ? nullptr : manifest::find_annotation(*object.node, "helm.sh/hook");
    Rendering made;
    for (const Template& workload : templates) {
      const Json::Object body = {{"metadata", without_secrets(workload.holder).at("metadata")},
                                 {"spec", workload.holder.at("spec")}};
      made.push_back({workload.id, body, true, hook && hook->text.starts_with("test")});
    }
    if (made.empty()) {
      made.push_back({id, object.kind == "Secret" ? Json() : manifest::to_json(*object.node)});
    }
    made[0].partial_pods = partial_pods_of(object);
    std::ranges::move(made, std::back_inserter(rendering));
  } catch (const BadInput& error) {
    // Charts often repeat a label, which matters only where Pod Security looks.
    const bool matters = error.reason() != "duplicate_key" || !object.workloads.empty() ||
                         object.kind == "Namespace";
    rendering.push_back(
        {.id = id, .body = as_written(*object.node), .problem = matters ? error.what() : ""});
  }
}

// A file is edited exactly, so one may go on past what is not even an object. In what a tool makes,
// a change to that would not be noticed.
Rendering rendering_of(std::string_view bytes, Kind kind) {
  Rendering rendering;
  std::vector<BadInput> problems;
  const auto note = [&](const BadInput& problem) { problems.push_back(problem); };
  manifest::visit_documents(bytes, [&](const manifest::NodePointer& document) {
    visit_objects(
        document, [&](const manifest::Object& object) { add_object(object, rendering); }, note);
  });
  if (!problems.empty() && (kind != Kind::kManifest || rendering.empty())) {
    throw BadInput(problems[0]);
  }
  for (const BadInput& problem : problems) rendering.push_back({.problem = problem.what()});
  return rendering;
}

}  // namespace

bool Rendered::violates(Standard standard) const {
  return is_workload && !check(read_pod(body), standard).empty();
}

std::string Source::helm_template(const Repository& repository, const Words& options) const {
  Words words = {"helm", "template", release, repository.copy_of(path),
                 "--namespace=" + namespace_name};
  const bool has_own_values = files.at(0) == path_in(path, "values.yaml");
  for (size_t i = has_own_values ? 1 : 0; i < files.size(); ++i) {
    words.push_back("--values=" + repository.copy_of(files[i]));
  }
  append(words, options);
  return Program{words}.output();
}

Rendering Source::render(const Repository& repository, const std::string& more_values) const {
  if (!problem.empty()) throw BadInput("cannot_render", problem);
  const std::string copy = repository.copy_of(path);
  if (kind == Kind::kManifest) return rendering_of(read_file(copy), kind);
  if (kind == Kind::kKustomization) {
    // It would clone "github.com/a/b" even where a folder has that name.
    const Program kustomize{.words = {"kubectl", "kustomize", copy},
                            .environment = environment_with({"GIT_ALLOW_PROTOCOL=none"})};
    return rendering_of(kustomize.output(), kind);
  }
  const Words options = more_values.empty() ? Words() : Words{"--values=" + more_values};
  Rendering rendering = rendering_of(helm_template(repository, options), kind);
  for (Rendered& object : rendering) {
    if ((object.is_workload || !object.partial_pods.empty()) && object.id.namespace_name.empty()) {
      object.id.namespace_name = namespace_name;
    }
  }
  return rendering;
}

bool Source::mentions(const Repository& repository, const std::string& name) const {
  if (namespace_name == name) return true;
  return std::ranges::any_of(repository.files(), [&](const std::string& file) {
    if (!path.empty() && !file.starts_with(path + "/") && !is_among(file, files)) return false;
    try {
      return decode_text_file(read_file(repository.copy_of(file))).find(name) != std::string::npos;
    } catch (const BadInput&) {
      return is_among(file, files);
    }
  });
}

std::vector<Source> find_sources(const Repository& repository, const Words& named) {
  const auto is_in_chart = [&](fs::path folder) {
    while (!folder.empty()) {
      folder = folder.parent_path();
      if (repository.has_file(folder / "Chart.yaml")) return true;
    }
    return false;
  };
  Kustomizations kustomizations(repository);
  std::vector<Source> sources = kustomizations.roots(named);
  for (const std::string& path : repository.files()) {
    if (manifest::has_manifest_ending(path) &&
        (is_among(path, named) || (!kustomizations.claims(path) && !is_in_chart(path)))) {
      sources.push_back({Kind::kManifest, path, {path}});
    }
  }
  return sources;
}

Source helm_release(std::string_view description, const Repository& repository) {
  const size_t equals = description.find('=');
  const Words names = words_of(description.substr(0, equals), "/");
  const Words paths = words_of(description.substr(std::min(equals, description.size())), "=,");
  if (names.size() != 2 || paths.empty() || names[1].starts_with('-')) {
    throw BadInput("usage", quote_start(description) + " is not NAMESPACE/RELEASE=CHART[,VALUES]");
  }
  require_namespace_name(names[0]);
  Source source{Kind::kHelmRelease,
                normal_path(paths[0]),
                {path_in(paths[0], "values.yaml")},
                names[1],
                names[0]};
  // A chart that only gathers others may have no values of its own.
  if (paths.size() > 1 && repository.has_file(path_in(paths[0], "Chart.yaml")) &&
      !repository.has_file(source.files[0])) {
    source.files.clear();
  }
  for (size_t i = 1; i < paths.size(); ++i) source.files.push_back(normal_path(paths[i]));
  for (const std::string& file : source.files) {
    if (repository.has_file(file)) continue;
    throw BadInput("usage",
                   printable(file) + " is not committed; paths are from the repository's root");
  }
  return source;
}

std::string normal_path(const std::string& path) {
  std::string normal = fs::path(path).lexically_normal();
  if (normal.size() > 1 && normal.ends_with('/')) normal.pop_back();
  return normal == "." ? "" : normal;
}

}  // namespace verbatim::pss
