#pragma once

#include "cli/command_line.h"

namespace verbatim::cli {

void add_pss_check(Command parent);
void add_pss_classify(Command parent);
void add_pss_fix(Command parent);
void add_pss_inventory(Command parent);
void add_pss_ramp(Command parent);

}  // namespace verbatim::cli
