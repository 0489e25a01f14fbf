#include "manifest/folder.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "base/escape.h"
#include "base/file.h"
#include "base/names.h"
#include "base/text.h"

namespace verbatim::manifest {
namespace {

namespace fs = std::filesystem;

bool sets_out_to_be_an_object(const NodePointer& node) {
  if (as_ephemeral_patch(node)) return true;
  if (node->kind == Node::Kind::kSequence) {
    return std::ranges::any_of(node->children, sets_out_to_be_an_object);
  }
  return node->find("kind") || node->find("apiVersion") || node->find("items");
}

// Such as a workflow or a file of values. What is in doubt is a manifest, and gets its error.
bool holds_other_data(const fs::path& path) {
  std::string text;
  try {
    text = decode_text_file(read_file(path));
    if (text.starts_with("kind:") || text.find("\nkind:") != text.npos ||
        text.find("io.katacontainers.config.") != text.npos) {
      return false;
    }
    return std::ranges::none_of(read_documents(text), sets_out_to_be_an_object);
  } catch (const BadInput& error) {
    return (error.reason() == "not_yaml" || error.reason() == "json_syntax") &&
           text.find("kind") == text.npos && text.find("apiVersion") == text.npos;
  }
}

struct Unread {
  std::vector<std::string> kustomizations;
  std::vector<std::string> others;
};

void list(const fs::path& path, Folder& folder, Unread& unread) {
  std::error_code failure;
  if (fs::exists(path / "Chart.yaml", failure)) {
    folder.problems.emplace_back(
        "helm_chart",
        printable(path.string()) + ": this is a Helm chart; give the output of `helm template`");
    return;
  }
  std::vector<fs::path> entries;
  for (fs::directory_iterator entry(path, failure), end; entry != end; entry.increment(failure)) {
    entries.push_back(entry->path());
  }
  if (failure) {
    folder.problems.emplace_back(
        "cannot_read",
        fmt::format("{}: cannot read: {}", printable(path.string()), failure.message()));
  }
  std::ranges::sort(entries);
  for (const fs::path& entry : entries) {
    // A link to a folder could lead in a circle, and a pipe would never end.
    if (fs::is_directory(fs::symlink_status(entry, failure))) {
      if (entry.filename() != ".git") list(entry, folder, unread);
      continue;
    }
    if (is_kustomization(entry)) unread.kustomizations.push_back(entry);
    if (has_manifest_ending(entry) && !fs::is_other(entry, failure) && !holds_other_data(entry)) {
      folder.manifests.push_back(entry);
    } else if (!is_kustomization(entry)) {
      unread.others.push_back(entry);
    }
  }
}

}  // namespace

bool is_folder(const std::string& path) {
  std::error_code reading_will_report_it;
  return path != "-" && fs::is_directory(path, reading_will_report_it);
}

bool has_manifest_ending(const std::string& path) {
  std::string ending = fs::path(path).extension();
  for (char& c : ending) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return ending == ".yaml" || ending == ".yml" || ending == ".json";
}

bool is_kustomization(const std::string& path) {
  const std::string name = fs::path(path).filename();
  return name == "kustomization.yaml" || name == "kustomization.yml" || name == "Kustomization";
}

Folder list_folder(const std::string& path) {
  Folder folder;
  Unread unread;
  list(path, folder, unread);
  const auto warn = [&](std::string_view what, std::vector<std::string>& files) {
    if (files.empty()) return;
    for (std::string& file : files) file = fs::path(file).lexically_relative(path);
    folder.warnings.push_back(fmt::format("{}: {}: {}", printable(path), what, listed(files)));
  };
  warn("passed over what is no Kubernetes YAML or JSON", unread.others);
  warn("these change nothing here, so give the output of `kubectl kustomize`",
       unread.kustomizations);
  return folder;
}

}  // namespace verbatim::manifest
