#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command_line.h"
#include "pss/change/workspace.h"
#include "pss/cluster/inventory.h"

// The arguments that several `pss` commands share, and what they lead to.
namespace verbatim::cli {

struct StandardArguments {
  std::optional<std::string> level;
  std::optional<std::string> version;

  void declare(Command command, const std::string& default_version);
  // The version that was given, unless that is "latest".
  std::optional<int> pinned_version() const;
  // Without a cluster, "latest" is the newest known.
  pss::Standard offline() const;
};

struct ClusterArguments {
  pss::Kubectl kubectl;
  std::vector<std::string> namespaces;

  void declare(Command command);
  // Asks for the server's version, which is the default and the newest that may be given.
  pss::Inventory connect(const StandardArguments& standard) const;
};

// Lists these namespaces, or all, and makes each one's dry run.
std::vector<pss::Namespace> survey(const pss::Inventory& inventory, const pss::Words& namespaces);

struct RepositoryArguments {
  pss::WorkspaceOptions options;
  std::optional<std::string> remote;
  std::optional<std::string> out;

  void declare(Command command);
  pss::Workspace open() const;
};

}  // namespace verbatim::cli
