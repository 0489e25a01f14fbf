#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command_line.h"
#include "verifier/verify.h"

namespace verbatim::cli {

// What `verify` and `collateral fetch` share: the evidence, and what it is authenticated against.
struct TrustArguments {
  std::vector<std::string> evidence;
  std::vector<std::string> collateral;
  std::optional<std::string> at;
  std::optional<std::string> cache;
  std::optional<std::string> insecure_trust_root;

  void declare(Command command);

  // Refuses an empty name, and a second standard input, among these files and the command's others.
  void check_files(std::vector<std::optional<std::string>> others) const;
  // Nothing where there is neither the option nor a home.
  std::optional<std::string> cache_folder() const;
  // With the roots, the time, the collateral and the cache.
  verifier::Context load() const;
  // For a shell: gets what the evidence in `file` needs besides what these arguments give.
  std::string fetch_command(const std::string& file) const;
};

// Declared by `verbatim`, and again by the `verbatim-fetch` to which it hands its command line.
struct FetchArguments {
  TrustArguments trust;
  std::optional<std::string> mirror;
  std::optional<std::string> product;
  std::optional<std::string> update;
  bool refresh = false;
  bool json = false;
  std::vector<char*> command_line;

  static void declare(Command program, Exit (*run)(const FetchArguments&));
};

}  // namespace verbatim::cli
