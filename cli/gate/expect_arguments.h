#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command_line.h"
#include "verifier/verify.h"

namespace verbatim::cli {

// What `verify` and `gate status` require of evidence, besides its init-data.
struct ExpectArguments {
  std::optional<std::string> measurement;
  std::optional<std::string> nonce;
  std::optional<std::string> file;
  std::vector<std::string> skip;
  bool azure_vtpm = false;

  void declare(Command command);
  // Sets the context's expectations and skips.
  void load(verifier::Context& context) const;
  // Whether they say anything of the guest or its platform.
  bool describe_guest() const { return measurement || file || azure_vtpm; }
};

}  // namespace verbatim::cli
