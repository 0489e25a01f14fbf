// Kustomize downloads whatever a URL names, wherever it expects a file. What it finds there can
// change under a pull request, and the request alone can reach a private network. So such a
// kustomization is never run.

#include "pss/change/kustomization.h"

#include <fmt/core.h>

#include <array>
#include <cctype>
#include <filesystem>

#include "base/escape.h"
#include "base/file.h"
#include "base/text.h"
#include "manifest/folder.h"
#include "manifest/typed.h"

namespace verbatim::pss {
namespace {

namespace fs = std::filesystem;

// All keys are in lower case here, since Kustomize ignores their case.
constexpr std::string_view kResourceKeys[] = {"resources", "bases", "components"};
constexpr std::string_view kPluginKeys[] = {"transformers", "generators", "validators"};
constexpr std::string_view kFileKeys[] = {
    "path", "paths",          "patches", "patchesstrategicmerge", "files",     "env",
    "envs", "configurations", "crds",    "targetfilepath",        "valuesfile"};
// Under these, the user chooses the keys.
constexpr std::string_view kFreeKeys[] = {"annotations", "commonannotations", "labels",
                                          "commonlabels", "valuesinline"};

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

// A generator's file may have a key before it: "KEY=FILE".
bool is_url(const std::string& entry) {
  const std::string text = lower_case(entry);
  const size_t key_end = text.find_first_of("=\n{");
  const std::string file =
      key_end != text.npos && text[key_end] == '=' ? text.substr(key_end + 1) : "";
  return std::ranges::any_of(std::array{"http://", "https://"}, [&](const char* scheme) {
    return text.starts_with(scheme) || file.starts_with(scheme);
  });
}

BadInput not_committed(const std::string& entry) {
  return {"cannot_render", quote_start(entry) + " is not in the repository"};
}

void refuse_urls(const Json& value, bool names_file = false) {
  if (value.is_string() && names_file && is_url(value.string()))
    throw not_committed(value.string());
  if (value.is_array()) {
    for (const Json& item : value.array()) refuse_urls(item, names_file);
  }
  if (!value.is_object()) return;
  for (const auto& [name, member] : value.object()) {
    const std::string key = lower_case(name);
    if (is_among(key, kFreeKeys)) continue;
    refuse_urls(member, is_among(key, kFileKeys) || is_among(key, kResourceKeys) ||
                            is_among(key, kPluginKeys));
  }
}

Json parse(std::string_view text) { return manifest::to_json(manifest::read_documents(text)); }

bool is_inline_plugin(const std::string& entry) {
  return entry.find('\n') != entry.npos || entry.starts_with('{');
}

}  // namespace

Kustomizations::Kustomizations(const Repository& repository) : repository_(repository) {
  for (const std::string& path : repository.files()) {
    if (manifest::is_kustomization(path)) files_[fs::path(path).parent_path()] = path;
  }
}

std::vector<Source> Kustomizations::roots(const Words& named) {
  std::vector<Source> sources;
  for (const auto& [folder, file] : files_) {
    Seen seen;
    collect(folder, Use::kObjects,
            sources.emplace_back(Source{Source::Kind::kKustomization, folder}), seen);
  }
  std::erase_if(sources, [&](const Source& source) {
    return !is_among(source.path, named) &&
           (included_.contains(source.path) || components_.contains(source.path));
  });
  return sources;
}

bool Kustomizations::claims(const std::string& path) const {
  for (fs::path folder = path; !folder.empty();) {
    folder = folder.parent_path();
    if (files_.contains(folder)) return true;
  }
  return included_.contains(path);
}

// It goes on after a problem, since an edit of any other file still reaches this source.
void Kustomizations::collect(const std::string& folder, Use use, Source& source, Seen& seen) {
  if (!seen.emplace(folder, use).second) return;
  const std::string& file = files_.at(folder);
  const auto noting_problem = [&](const auto& action) {
    try {
      within(file, action);
    } catch (const BadInput& error) {
      source.problem = error.what();
    }
  };
  noting_problem([&] {
    const Json documents = documents_of(file);
    for (const Field& document : Field(documents).items()) {
      if (document["kind"].text() == "Component") components_.insert(folder);
      for (const std::string& name : document.keys()) {
        const std::string key = lower_case(name);
        if (is_among(key, kResourceKeys) || is_among(key, kPluginKeys)) {
          const Use inner = is_among(key, kPluginKeys) ? Use::kPlugins : use;
          for (const std::string& entry : document[name].texts()) {
            noting_problem([&] { follow(file, entry, inner, source, seen); });
          }
        } else if (use == Use::kPlugins && !is_among(key, {"apiversion", "kind", "metadata"})) {
          throw BadInput("cannot_render",
                         fmt::format("its {} could give a plugin a URL to download", quote(name)));
        }
      }
    }
    refuse_urls(documents);
  });
}

void Kustomizations::follow(const std::string& file, const std::string& entry, Use use,
                            Source& source, Seen& seen) {
  if (use == Use::kPlugins && is_inline_plugin(entry)) return refuse_urls(parse(entry));
  const std::string named = normal_path(fs::path(file).parent_path() / entry);
  const std::string path = normal_path(repository_.without_links(named));
  included_.insert(path);
  if (files_.contains(path)) {
    collect(path, use, source, seen);
  } else if (!repository_.has_file(path)) {
    throw not_committed(entry);
  } else if (use == Use::kPlugins) {
    within(path, [&] { refuse_urls(documents_of(path)); });
  } else {
    source.files.push_back(path);
  }
  // The copy has no links to render through.
  if (path != named) {
    throw BadInput("cannot_render", quote_start(entry) + " goes through a symbolic link");
  }
}

Json Kustomizations::documents_of(const std::string& file) const {
  return parse(decode_text_file(read_file(repository_.copy_of(file))));
}

}  // namespace verbatim::pss
