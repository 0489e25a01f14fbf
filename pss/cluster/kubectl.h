#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/process.h"
#include "pss/field.h"
#include "pss/standard.h"

namespace verbatim::pss {

// All that Verbatim ever asks of a cluster: reads, and one dry run. Each throws CannotDecide if
// kubectl fails, and BadInput if it cannot be run.
struct Kubectl {
  std::optional<std::string> kubeconfig;
  std::optional<std::string> context;

  int server_version() const;

  // Visits each item of a collection such as /api/v1/pods, a page at a time.
  void list(const std::string& path, const std::function<void(const Field&)>& visit) const;

  // The server's warnings about enforcing `standard` in a namespace.
  Words dry_run_enforce(const std::string& namespace_name, Standard standard) const;

 private:
  Program command(const Words& arguments) const;
};

}  // namespace verbatim::pss
