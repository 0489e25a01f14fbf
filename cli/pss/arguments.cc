#include "cli/pss/arguments.h"

#include <fmt/core.h>

#include "cli/output.h"
#include "cli/parallel.h"

namespace verbatim::cli {
namespace {

// Shows a count whose total only the callee knows.
pss::OnProgress progress_in(std::optional<Progress>& progress, std::string_view verb) {
  return [&progress, verb](size_t done, size_t total) {
    if (!progress) progress.emplace(verb, total);
    progress->show(done);
  };
}

}  // namespace

void StandardArguments::declare(Command command, const std::string& default_version) {
  command.optional("--level", level, "LEVEL", "baseline or restricted (the default)");
  command.optional("--version", version, "VERSION",
                   "Such as v1.34; latest, the default, is " + default_version);
}

std::optional<int> StandardArguments::pinned_version() const {
  return within("--version", [&] { return pss::version_named(version.value_or("latest")); });
}

pss::Standard StandardArguments::offline() const {
  const pss::Standard standard{
      within("--level", [&] { return pss::level_named(level.value_or("restricted")); }),
      pinned_version().value_or(pss::kNewestVersion)};
  if (standard.version > pss::kNewestVersion) {
    print_message(fmt::format("warning: {} is judged as v1.{}, the newest version known",
                              standard.version_name(), pss::kNewestVersion));
  }
  return standard;
}

void ClusterArguments::declare(Command command) {
  command.repeated("-n,--namespace", namespaces, "NAME", "Only this namespace; repeatable");
  command.optional("--kubeconfig", kubectl.kubeconfig, "FILE", "For kubectl");
  command.optional("--context", kubectl.context, "NAME", "For kubectl");
}

pss::Inventory ClusterArguments::connect(const StandardArguments& standard) const {
  // To kubectl, an empty value means the default, which may be another cluster.
  if (kubectl.kubeconfig == "" || kubectl.context == "") {
    throw BadInput("usage", "--kubeconfig and --context must not be empty");
  }
  for (const std::string& name : namespaces) pss::require_namespace_name(name);
  pss::Standard wanted = standard.offline();
  const int server = kubectl.server_version();
  if (!standard.pinned_version()) wanted.version = std::min(server, pss::kNewestVersion);
  if (wanted.version > server) {
    throw BadInput("pss_version", fmt::format("the server is v1.{}, so it cannot apply {}", server,
                                              wanted.version_name()));
  }
  return {kubectl, server, wanted, pss::new_run_id()};
}

std::vector<pss::Namespace> survey(const pss::Inventory& inventory, const pss::Words& namespaces) {
  std::optional<Progress> progress;
  std::vector<pss::Namespace> spaces = inventory.list(namespaces, progress_in(progress, "listed"));
  progress.reset();
  size_t done = 0;
  in_parallel(
      spaces.size(), "cross-checked",
      [&](size_t index) { return inventory.cross_check(spaces[index]); },
      [&](const pss::DryRun& dry_run) { spaces[done++].dry_run = dry_run; });
  return spaces;
}

void RepositoryArguments::declare(Command command) {
  command.required("--repo", options.folder, "The Git repository; only what is committed counts");
  command.optional("--base", options.base, "BRANCH", "Start from this; the default is HEAD");
  command.repeated("--path", options.paths, "PATH",
                   "Only look here, from the repository's root; repeatable");
  command.repeated("--helm", options.helm_releases, "NS/RELEASE=CHART[,VALUES...]",
                   "A Helm release, whose last values file is edited; repeatable");
  command.flag("--dry-run", options.is_dry_run, "Make no branch");
  command.flag("--open", options.opens_pull_requests, "Push, and open pull requests through gh");
  command.optional("--remote", remote, "NAME", "Where --open pushes; the default is origin");
  command.optional("--out", out, "DIR", "Where the texts go; the default is .git/verbatim-pss");
}

pss::Workspace RepositoryArguments::open() const {
  if (options.is_dry_run && options.opens_pull_requests) {
    throw BadInput("usage", "--dry-run makes no branch for --open");
  }
  if (out == "") throw BadInput("usage", "--out must not be empty");
  pss::WorkspaceOptions chosen = options;
  if (remote) chosen.remote = *remote;
  std::optional<Progress> progress;
  return {chosen, progress_in(progress, "rendered")};
}

}  // namespace verbatim::cli
