#pragma once

#include <string>
#include <vector>

// The man page and the shells' completions, made from the declarations that parse the command line.
namespace verbatim::cli {

struct CommandDescription {
  struct Argument {
    std::vector<std::string> names;  // "-o" and "--output", or one such as "SRC".
    std::string value;               // "FILE", or empty.
    std::string help;
  };

  std::string name;
  std::string help;
  std::string footer;
  std::vector<Argument> positionals;
  std::vector<Argument> options;
  std::vector<CommandDescription> commands;
};

std::string man_page(const CommandDescription& program, const std::string& version);
std::string bash_completion(const CommandDescription& program);
std::string zsh_completion(const CommandDescription& program);

}  // namespace verbatim::cli
