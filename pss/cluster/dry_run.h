#pragma once

#include <map>
#include <optional>
#include <string>

#include "pss/standard.h"
#include "pss/words.h"

// The server's dry run of an enforce label. It names one pod for each set of reasons, sees no
// template, and has many ways to stay silent. So it only ever confirms what was found locally.
namespace verbatim::pss {

using Labels = std::map<std::string, std::string>;

// How many pods have each text of reasons, such as "host namespaces, hostPort".
using PodCounts = std::map<std::string, size_t>;

struct DryRun {
  // "agrees", or else "capped", "cut", "exempt", "failed", "not_evaluated" or "disagrees".
  std::string result;
  std::string why;  // Empty if it agrees. Safe on a terminal.

  bool agrees() const { return result == "agrees"; }
};

// The server looks at no pod if the label is unchanged or relaxed at the same version. This gives
// `wanted`, or else a version with the same checks, that makes it look.
std::optional<Standard> standard_to_ask(Standard wanted, const Labels& labels, int server_version);

DryRun compare_dry_run(const Words& warnings, const PodCounts& expected);

}  // namespace verbatim::pss
