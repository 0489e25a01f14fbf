#pragma once

#include "cli/command_line.h"

namespace verbatim::cli {

// Each adds one command to `verbatim`, and lives in the file of that name.
void add_collateral(Command program);
void add_diff(Command program);
void add_digest(Command program);
void add_eval(Command program);
void add_explain(Command program);
void add_audit(Command program);
void add_gate(Command program);
void add_harden(Command program);
void add_image(Command program);
void add_initdata(Command program);
void add_measure(Command program);
void add_inspect(Command program);
void add_mcp(Command program);
void add_pin_images(Command program);
void add_pss(Command program);
void add_run(Command program);
void add_verify(Command program);

}  // namespace verbatim::cli
