#pragma once

#include <map>
#include <string>
#include <vector>

#include "pss/change/texts.h"
#include "pss/change/workspace.h"

namespace verbatim::pss {

// What the edits of one file do.
struct FileFix {
  FileChange change;
  std::vector<Fixed> fixed;
};

struct Edits {
  std::map<std::string, FileFix> files;
  // Each manifest_fix of the plan is in one of these, or else its committed source passes.
  std::map<const Case*, std::string> file_of;
  std::map<const Case*, std::string> refusals;  // Safe on a terminal.
};

// Edits that give the plan's workloads their patches, and change nothing else that is rendered.
Edits find_edits(const std::vector<Case>& plan, const Workspace& workspace);

}  // namespace verbatim::pss
