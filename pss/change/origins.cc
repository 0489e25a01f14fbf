#include "pss/change/origins.h"

#include "base/file.h"
#include "manifest/object.h"

namespace verbatim::pss {
namespace {

// Kustomize may add to an object's name, but not to the ":PATH" that tells its templates apart.
bool may_become(std::string_view written, std::string_view rendered) {
  const size_t colon = std::min(written.find(':'), written.size());
  return rendered.ends_with(written.substr(colon)) &&
         rendered.find(written.substr(0, colon)) != rendered.npos;
}

}  // namespace

const std::vector<Origins::Written>& Origins::written_in(const std::string& file) {
  const auto [entry, is_new] = files_.try_emplace(file);
  if (!is_new) return entry->second;
  manifest::Manifest objects;
  try {
    objects = manifest::read_manifest(read_file(repository_.copy_of(file)), [](const BadInput&) {});
  } catch (const BadInput&) {
    return entry->second;  // Kustomize takes some files that could never be edited.
  }
  std::set<const manifest::Node*> pods;
  for (const manifest::Workload& workload : objects.workloads) pods.insert(workload.pod.get());
  const auto paths = manifest::paths_to(objects.documents, pods);
  for (const manifest::Workload& workload : objects.workloads) {
    const auto path = paths.find(workload.pod.get());
    if (path != paths.end()) entry->second.push_back({{file, path->second}, workload});
  }
  return entry->second;
}

std::vector<const Origins::Written*> Origins::templates_of(Workspace::Match match) {
  std::vector<const Written*> found;
  if (match.source->kind == Source::Kind::kHelmRelease) return found;
  const Identity& id = match.object->id;
  const bool is_plain = match.source->kind == Source::Kind::kManifest;
  for (const std::string& file : match.source->files) {
    for (const Written& written : written_in(file)) {
      const manifest::Workload& workload = written.workload;
      if ((is_plain ? workload.name == id.name && workload.namespace_name == id.namespace_name
                    : may_become(workload.name, id.name)) &&
          workload.kind == id.kind) {
        found.push_back(&written);
      }
    }
  }
  std::ranges::stable_sort(found, std::greater(), [&](const Written* one) {
    return std::pair(one->workload.name.size(), one->workload.namespace_name == id.namespace_name);
  });
  return found;
}

const HelmValues& Origins::values_of(const Source& release) {
  return releases_.try_emplace(&release, repository_, release).first->second;
}

std::vector<Site> Origins::sites_of(Workspace::Match match) {
  std::vector<Site> sites;
  if (match.source->kind == Source::Kind::kHelmRelease) {
    for (const manifest::Path& path : values_of(*match.source).paths_of(match.object->id)) {
      sites.push_back({match.source->files.back(), path});
    }
  } else if (const std::vector<const Written*> found = templates_of(match); !found.empty()) {
    sites.push_back(found[0]->site);
  }
  return sites;
}

}  // namespace verbatim::pss
