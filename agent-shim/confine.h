#pragma once

namespace verbatim::shim {

// From here on the shim can only move bytes, open existing files, and resume what it already
// traces. Any other system call kills it, and with it those processes.
void confine();

}  // namespace verbatim::shim
