// Loading libcurl would slow every command's start, and `verbatim` is to hold no code that uses the
// network. So the work is done by another program, which is kept beside this one.

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "base/error.h"
#include "base/escape.h"
#include "cli/commands.h"
#include "cli/trust_arguments.h"

namespace verbatim::cli {
namespace {

Exit hand_over(const FetchArguments& arguments) {
  const std::string program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("verbatim-fetch");
  std::vector<char*> words = arguments.command_line;
  words.push_back(nullptr);
  execv(program.c_str(), words.data());
  const std::string cause = std::generic_category().message(errno);
  throw BadInput("cannot_run", fmt::format("{}: cannot run: {}", printable(program), cause));
}

}  // namespace

void add_collateral(Command program) { FetchArguments::declare(program, hand_over); }

}  // namespace verbatim::cli
