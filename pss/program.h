#pragma once

#include <string>

#include "pss/words.h"

namespace verbatim::pss {

// Another program, found through PATH. No shell ever sees its words.
struct Program {
  Words words;
  std::string input;
  Words variables;     // NAME=VALUE, on top of this process's.
  std::string folder;  // Empty for the current one.

  struct Outcome {
    bool succeeded = false;
    std::string out;
    std::string err;
  };

  // Throws BadInput if it cannot start: cannot_run. One that runs for minutes or prints without
  // end is stopped: CannotDecide, program_failed.
  Outcome run() const;

  // Its standard output. Also throws program_failed, with its message, unless it succeeds.
  std::string output() const;
};

}  // namespace verbatim::pss
