#pragma once

#include <sstream>
#include <string>
#include <vector>

#include "base/json.h"
#include "tests/support/process.h"

namespace verbatim::testing {

inline std::vector<Json> json_lines(const Outcome& outcome) {
  std::vector<Json> results;
  std::istringstream lines(outcome.out);
  for (std::string line; std::getline(lines, line);) results.push_back(Json::parse(line));
  return results;
}

}  // namespace verbatim::testing
