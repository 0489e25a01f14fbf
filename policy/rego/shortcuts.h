#pragma once

#include "policy/rego/code.h"

namespace verbatim::rego {

// Marks the definitions that cannot change a function's answer once it is true.
//
// regorus runs every definition of a function: all eight of allow_var, though the first has
// matched. If each can only yield true, the later ones matter only through their prints, since
// their errors are dropped. That holds unless one can abort the agent, corrupt its interpreter
// (see Machine::call), or leave a trace in `data`, so those are never marked.
void mark_skippable_definitions(code::Program& program);

// Finds the steps that only print, and each `some x in list` that `x == y` follows at once. Items
// that differ from y do nothing there, so an index may pass over them.
void mark_steps(code::Program& program);

}  // namespace verbatim::rego
