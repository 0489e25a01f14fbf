#include <string_view>
#include <utility>

#include "cli/command_line.h"
#include "cli/commands.h"

namespace verbatim::cli {
namespace {

constexpr std::pair<std::string_view, void (*)(Command)> kCommands[] = {
    {"digest", add_digest},   {"initdata", add_initdata}, {"eval", add_eval},
    {"run", add_run},         {"explain", add_explain},   {"audit", add_audit},
    {"diff", add_diff},       {"harden", add_harden},     {"pin-images", add_pin_images},
    {"image", add_image},     {"pss", add_pss},           {"measure", add_measure},
    {"inspect", add_inspect}, {"verify", add_verify},     {"collateral", add_collateral},
    {"gate", add_gate},       {"mcp", add_mcp},
};

// Declaring every command takes longer than deciding a request, so only a named one is declared.
void add_commands(Command program) {
  const std::vector<char*> words = program.words();
  for (const auto& [name, add] : kCommands) {
    if (words.size() > 1 && words[1] == name) return add(program);
  }
  for (const auto& [name, add] : kCommands) add(program);
  program.footer(
      "SRC is a policy in any form: a manifest, an annotation's value, init-data or Rego.\n"
      "A file named - is standard input. `verbatim COMMAND --help` says more.\n"
      "Exit: 0 yes (allowed, accepted), 1 no (denied, rejected), 2 bad usage or input,\n"
      "3 cannot decide.");
}

}  // namespace
}  // namespace verbatim::cli

int main(int argc, char** argv) {
  return verbatim::cli::Command::run_program(
      argc, argv, "verbatim", VERBATIM_VERSION,
      "What you measured is what runs: policies and attestation for Kata confidential containers.",
      verbatim::cli::add_commands);
}
