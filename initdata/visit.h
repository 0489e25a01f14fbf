#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "initdata/source.h"

namespace verbatim::initdata {

struct InputFile {
  std::string path;  // As given, or that of a file in the folder. "-" is standard input.
  std::string bytes;
  bool is_from_folder = false;
};

// What a callback throws ends the visit. Only `on_source` is required.
struct SourceVisitor {
  std::function<void(Source, const InputFile&)> on_source;
  // About a folder: what was passed over, and what has no policy. It names its place, and is safe
  // on a terminal. For a single file, such warnings are among those of its first Source.
  std::function<void(const std::string&)> on_warning;
  // A file, object or document that cannot be read, after which the visit goes on. Without this
  // callback, it is thrown.
  std::function<void(const BadInput&)> on_problem;
  // The full name of a workload whose pods have no init-data and no policy.
  std::function<void(const std::string&, const InputFile&)> on_workload_without;
};

// Each document of a file in any form, or of the manifests in a folder, decoded one at a time.
// With `workload`, only those of that name. Throws BadInput if there is no document and no problem:
// no_workload, unknown_workload or no_annotation.
void visit_sources(const std::string& path, const std::optional<std::string>& workload,
                   const SourceVisitor& visitor);

// Whether it is the init-data that a ConfigMap gives to peer pods that have none.
bool is_default_for_peer_pods(const Source& source);

// Removes peer pods' default init-data, with a warning, if `sources` also has that of a workload.
// For commands that have no result for each document.
void prefer_workloads(std::vector<Source>& sources);

// The one that a command on a single document means. `name` is for messages. Throws BadInput,
// listing the choices.
Source only_source(std::vector<Source> sources, std::string_view name);

}  // namespace verbatim::initdata
