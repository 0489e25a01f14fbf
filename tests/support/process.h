#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace verbatim::testing {

using Words = std::vector<std::string>;

inline Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

struct Outcome {
  int exit_code;  // 128 plus the signal, if one ended the process.
  std::string out;
  std::string err;
};

// Runs a program, found through PATH, to its end with `input` as its standard input.
Outcome run_program(std::vector<std::string> command, std::string_view input = "");

// Runs the `verbatim` of this build.
Outcome run_verbatim(std::vector<std::string> arguments, std::string_view input = "");

}  // namespace verbatim::testing
