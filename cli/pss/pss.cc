#include "cli/commands.h"
#include "cli/pss/commands.h"

namespace verbatim::cli {

void add_pss(Command program) {
  Command parent = program.subcommand("pss", "Move namespaces to the Pod Security Standards");
  add_pss_check(parent);
  add_pss_inventory(parent);
  add_pss_classify(parent);
  add_pss_fix(parent);
  add_pss_ramp(parent);
}

}  // namespace verbatim::cli
