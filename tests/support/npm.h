#pragma once

#include <filesystem>
#include <string>

#include "tests/support/expect.h"
#include "tests/support/process.h"

#define REQUIRE_NPM_ORACLES()                                                                      \
  SKIP_UNLESS(std::filesystem::exists(::verbatim::testing::build_path("npm/installed-lock.json")), \
              "the packages that tests/oracle/npm/install installs")

namespace verbatim::testing {

// The command that runs a script of tests/oracle/npm/.
inline Words npm_script(const std::string& name) {
  return {"node", source_path("tests/oracle/npm/" + name), build_path("npm")};
}

}  // namespace verbatim::testing
