// In place of the seccomp filter, which would kill the sanitizers' own system calls.

#include "agent-shim/confine.h"

void verbatim::shim::confine(Task /*task*/) {}
