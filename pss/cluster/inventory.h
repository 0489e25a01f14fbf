#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "pss/cluster/dry_run.h"
#include "pss/cluster/kubectl.h"
#include "pss/record.h"
#include "verifier/timestamp.h"

namespace verbatim::pss {

// Called with the steps done, and their number.
using OnProgress = std::function<void(size_t done, size_t total)>;

struct Namespace {
  std::string name;
  Labels labels;
  // For a label of Pod Security, a time since which it has surely had its value.
  std::map<std::string, verifier::Time> label_times;
  size_t pods = 0;
  PodCounts violating_pods;
  std::vector<Record> workloads;  // Those that violate.
  Words problems;                 // What could not be read. Safe on a terminal.
  DryRun dry_run = {"not_evaluated", "no dry run was made"};

  // The value of a label such as "audit-version", or empty.
  std::string label(std::string_view suffix) const;
  // Why its status is unknown, or empty.
  std::string why_unknown() const;
  // "clean", "violating" or "unknown".
  std::string_view status() const;
};

// What would break in a cluster under one standard.
struct Inventory {
  Kubectl kubectl;
  int server_version = 0;
  Standard standard;
  std::string run_id;

  // Evaluates the pods and templates of these namespaces, or of all if none is named.
  std::vector<Namespace> list(const Words& names, const OnProgress& on_progress) const;

  // Safe to call from several threads.
  DryRun cross_check(const Namespace& listed) const;
};

}  // namespace verbatim::pss
