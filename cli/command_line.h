#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "operations/answer.h"

namespace CLI {
class App;
}

namespace verbatim::cli {

using Exit = operations::Answer;

// Declares a command's arguments. It keeps CLI11, which is slow to compile, inside one file.
// A name with dashes ("-o,--output") is an option, and one without ("SRC") a positional argument.
// Each target must outlive the run; see state().
class Command {
 public:
  Command subcommand(const std::string& name, const std::string& help);

  void required(const std::string& name, std::string& target, const std::string& help);
  // One or more positional arguments.
  void required(const std::string& name, std::vector<std::string>& target, const std::string& help);
  void optional(const std::string& name, std::optional<std::string>& target,
                const std::string& value_name, const std::string& help);
  // An option that may be given several times.
  void repeated(const std::string& name, std::vector<std::string>& target,
                const std::string& value_name, const std::string& help);
  void flag(const std::string& name, bool& target, const std::string& help);
  // All that follows "--", unparsed. For a command directly below the program.
  void after_dashes(std::vector<std::string>& target);
  // The program's command line, as it was given.
  std::vector<char*> words() const;
  // Text after the options in --help.
  void footer(const std::string& text);

  // Makes the object that holds this command's arguments, and has `action` run with it.
  template <typename Arguments>
  Arguments& state(Exit (*action)(const Arguments&)) {
    auto arguments = std::make_shared<Arguments>();
    on_run([arguments, action] { return action(*arguments); });
    return *arguments;
  }

  // Parses the command line, runs the chosen command, and turns any error into an exit code.
  static int run_program(int argc, char** argv, const std::string& name, const std::string& version,
                         const std::string& help, void (*declare)(Command));

 private:
  struct Run;

  Command(CLI::App& app, Run& run) : app_(&app), run_(&run) {}
  void on_run(std::function<Exit()> action);

  CLI::App* app_;
  Run* run_;
};

}  // namespace verbatim::cli
