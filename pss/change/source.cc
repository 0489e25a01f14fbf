#include "pss/change/source.h"

#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "base/escape.h"
#include "base/file.h"
#include "base/text.h"
#include "manifest/typed.h"

namespace verbatim::pss {
namespace {

namespace fs = std::filesystem;
using Kind = Source::Kind;

constexpr std::string_view kKustomizationNames[] = {"kustomization.yaml", "kustomization.yml",
                                                    "Kustomization"};

std::string path_in(const std::string& folder, std::string_view name) {
  return normal_path(fs::path(folder) / name);
}

Rendering rendering_of(std::string_view bytes) {
  const manifest::Manifest objects = manifest::read_manifest(bytes);
  Rendering rendering;
  for (const Template& workload : templates_in(objects)) {
    const Json::Object body = {{"metadata", without_secrets(workload.holder).at("metadata")},
                               {"spec", workload.holder.at("spec")}};
    const auto hook =
        manifest::find_annotation(*objects.workloads[rendering.size()].object, "helm.sh/hook");
    rendering.push_back({workload.id, body, true, hook && hook->text.starts_with("test")});
  }
  for (const auto& [kind, node] : objects.other_objects) {
    const Json object = manifest::to_json(*node);
    const Field metadata = Field(object)["metadata"];
    rendering.push_back({{metadata["namespace"].text(), kind, metadata["name"].text()},
                         kind == "Secret" ? Json() : object});
  }
  return rendering;
}

class Kustomizations {
 public:
  explicit Kustomizations(const Repository& repository) : repository_(repository) {
    for (const std::string& path : repository.files()) {
      const fs::path file(path);
      if (is_among(file.filename().string(), kKustomizationNames)) {
        files_[file.parent_path()] = path;
      }
      if (file.filename() == "Chart.yaml") charts_.insert(file.parent_path());
    }
  }

  std::vector<Source> roots() {
    std::vector<Source> sources;
    for (const auto& [folder, file] : files_) {
      Source& source = sources.emplace_back(Source{Kind::kKustomization, folder});
      std::set<std::string> seen;
      try {
        collect(folder, source, seen);
      } catch (const BadInput& error) {
        source.problem = error.what();
      }
    }
    std::erase_if(sources, [&](const Source& source) { return included_.contains(source.path); });
    return sources;
  }

  // Whether a file belongs to a kustomization or a chart. Call roots() first.
  bool claims(const std::string& path) const {
    for (fs::path folder = path; !folder.empty();) {
      folder = folder.parent_path();
      if (files_.contains(folder) || charts_.contains(folder)) return true;
    }
    return included_.contains(path);
  }

 private:
  void collect(const std::string& folder, Source& source, std::set<std::string>& seen) {
    if (!seen.insert(folder).second) return;
    const std::string& file = files_.at(folder);
    const Words entries = within(file, [&] { return entries_of(file); });
    for (const std::string& entry : entries) {
      const std::string named = path_in(folder, entry);
      const std::string path = normal_path(repository_.without_links(named));
      // The copy has no links to render through, but an edit of the target still reaches this.
      if (path != named) {
        source.problem =
            fmt::format("{}: {} goes through a symbolic link", printable(file), quote_start(entry));
      }
      included_.insert(path);
      if (files_.contains(path)) {
        collect(path, source, seen);
      } else if (repository_.has_file(path)) {
        source.files.push_back(path);
      } else {
        // Kustomize would download it, and what it finds can change under a pull request.
        source.problem =
            fmt::format("{}: {} is not in the repository", printable(file), quote_start(entry));
      }
    }
  }

  Words entries_of(const std::string& file) const {
    const Json documents = manifest::to_json(
        manifest::read_documents(decode_text_file(read_file(repository_.copy_of(file)))));
    Words entries;
    for (const Field& document : Field(documents).items()) {
      for (const char* key : {"resources", "bases", "components"}) {
        append(entries, document[key].texts());
      }
    }
    return entries;
  }

  const Repository& repository_;
  std::map<std::string, std::string> files_;  // By folder.
  std::set<std::string> charts_;
  std::set<std::string> included_;
};

}  // namespace

Rendering Source::render(const Repository& repository, const std::string& more_values) const {
  if (!problem.empty()) throw BadInput("cannot_render", problem);
  const std::string copy = repository.copy_of(path);
  if (kind == Kind::kManifest) return rendering_of(read_file(copy));
  if (kind == Kind::kKustomization) {
    return rendering_of(Program{{"kubectl", "kustomize", copy}}.output());
  }
  Words words = {"helm", "template", release, copy, "--namespace=" + namespace_name};
  for (size_t i = 1; i < files.size(); ++i) {
    words.push_back("--values=" + repository.copy_of(files[i]));
  }
  if (!more_values.empty()) words.push_back("--values=" + more_values);
  Rendering rendering = rendering_of(Program{words}.output());
  for (Rendered& object : rendering) {
    if (object.is_workload && object.id.namespace_name.empty()) {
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

std::vector<Source> find_sources(const Repository& repository) {
  Kustomizations kustomizations(repository);
  std::vector<Source> sources = kustomizations.roots();
  for (const std::string& path : repository.files()) {
    if (is_among(fs::path(path).extension().string(), {".yaml", ".yml", ".json"}) &&
        !kustomizations.claims(path)) {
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
